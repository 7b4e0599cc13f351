//! Reads the test format of Go's assembler: `INSTRUCTION [// as printed] // HEX [or HEX]...`.

/// A line that has an encoding, or something that was meant for one.
#[derive(Debug, PartialEq)]
pub struct Line {
    /// From one.
    pub number: usize,
    /// Without its label, and with single spaces.
    pub instruction: String,
    /// The same as the assembler prints it, with its aliases and constants worked out, if the line says.
    pub printed: Option<String>,
    /// The alternatives, or why they cannot be read.
    pub encodings: Result<Vec<Vec<u8>>, String>,
}

/// The text with plain line ends and spaces, and no byte order mark.
pub fn normalise(bytes: &[u8]) -> String {
    let text = String::from_utf8_lossy(bytes);
    text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n").replace('\u{a0}', " ")
}

/// Whether a comment is meant for an encoding, rather than for a printed form or a remark.
fn looks_like_hex(comment: &str) -> bool {
    let words: Vec<_> = comment.split_whitespace().filter(|word| *word != "or").collect();
    let letters = words.concat();
    let digits = letters.bytes().filter(u8::is_ascii_hexdigit).count();
    let has_number = |word: &str| word.bytes().any(|byte| byte.is_ascii_digit());
    // `cc` and `ffffffff` are encodings, but `add` and `fadd` are not.
    let is_whole = digits == letters.len() && (has_number(&letters) || digits == 2 || digits >= 8);
    let is_mistyped =
        letters.len() >= 6 && 4 * digits >= 3 * letters.len() && words.iter().all(|word| has_number(word));
    comment == "empty" || is_whole || is_mistyped && letters.bytes().all(|byte| byte.is_ascii_alphanumeric())
}

fn encodings(comment: &str) -> Result<Vec<Vec<u8>>, String> {
    let words: Vec<_> = comment.split_whitespace().collect();
    let one = |words: &[&str]| match words.concat() {
        digits if digits == "empty" => Ok(Vec::new()),
        digits if digits.is_empty() => Err("an encoding is missing beside `or`".to_owned()),
        digits => hex::decode(&digits).map_err(|_| format!("`{digits}` is not pairs of hexadecimal digits")),
    };
    words.split(|word| *word == "or").map(one).collect()
}

/// A line's code and its `//` comments. `in_block` says whether a `/* */` comment is open.
fn split<'a>(mut line: &'a str, in_block: &mut bool) -> (String, Vec<&'a str>) {
    let mut code = String::new();
    loop {
        if *in_block {
            let Some((_, rest)) = line.split_once("*/") else { return (code, Vec::new()) };
            (line, *in_block) = (rest, false);
        }
        let mut parts = line.split("//");
        let before = parts.next().unwrap_or_default();
        let Some(start) = before.find("/*") else { return (code + before, parts.collect()) };
        code = code + &before[..start] + " ";
        (line, *in_block) = (&line[start + 2..], true);
    }
}

fn tidy(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

pub fn lines(text: &str) -> Vec<Line> {
    let mut in_block = false;
    let read = |(index, line): (usize, &str)| {
        let (code, comments) = split(line, &mut in_block);
        let is_label = |name: &str| name.trim().chars().all(|c| c.is_alphanumeric() || c == '_');
        let code = code.split_once(':').filter(|(label, _)| is_label(label)).map_or(&code[..], |(_, rest)| rest).trim();
        let comments: Vec<_> = comments.into_iter().map(tidy).filter(|comment| !comment.is_empty()).collect();
        let last = comments.len().checked_sub(1).filter(|_| !code.is_empty() && !code.starts_with('#'))?;
        let at = comments.iter().rposition(|comment| looks_like_hex(&comment.to_ascii_lowercase()));
        // After a printed form, only an encoding can follow.
        let mnemonic = |text: &str| text.split(' ').next().map(str::to_owned);
        let at = at.or((last == 1 && mnemonic(&comments[0]) == mnemonic(&tidy(code))).then_some(1))?;
        let (printed, encodings) = (comments[..at].first().cloned(), encodings(&comments[at].to_ascii_lowercase()));
        Some(Line { number: index + 1, instruction: tidy(code), printed, encodings })
    };
    text.lines().enumerate().filter_map(read).collect()
}
