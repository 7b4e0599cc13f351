//! Reads a contract file.

use std::ops::RangeInclusive;

use toml::Value as Toml;

use super::expression::Expression;
use crate::Type;
use crate::argument::integer;

const VERSION: i64 = 1;

/// A user's contract.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Custom {
    pub variables: Vec<Variable>,
    pub arguments: Vec<Operand>,
    pub results: Option<Vec<Type>>,
    pub reference: Option<String>,
    pub ulps: u64,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Variable {
    pub name: String,
    /// Ranges that are not empty, each with its step.
    pub values: Vec<(RangeInclusive<i64>, u64)>,
}

/// How a buffer is passed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Form {
    Pointer,
    Slice,
    String,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Operand {
    Buffer {
        form: Form,
        writable: bool,
        element: Option<Type>,
        count: Expression,
    },
    Integer(Option<Type>, Expression),
    /// Any number from `low` to `high`, which is left out if the range is open.
    Range {
        ty: Option<Type>,
        low: f64,
        high: f64,
        is_open: bool,
        is_whole: bool,
    },
}

/// Splits `LOW..HIGH` or `LOW..=HIGH`, and says whether `HIGH` is left out.
fn bounds(text: &str) -> Option<(&str, &str, bool)> {
    let (low, high) = text.split_once("..")?;
    Some((low.trim(), high.strip_prefix('=').unwrap_or(high).trim(), !high.starts_with('=')))
}

fn whole_range(text: &str) -> Result<(RangeInclusive<i64>, u64), String> {
    let number = |text: &str| integer(text.trim()).and_then(|number| i64::try_from(number).ok());
    let read = || {
        let (range, step) = text.split_once("step").unwrap_or((text, "1"));
        let (low, high, is_open) = bounds(range).unwrap_or((range, range, false));
        let step = u64::try_from(number(step)?).ok().filter(|step| *step > 0)?;
        Some((number(low)?..=number(high)?.checked_sub(is_open.into())?, step))
    };
    match read() {
        Some((range, _)) if range.is_empty() => Err(format!("{text:?} has no values")),
        range => range.ok_or_else(|| format!("{text:?} is no range of integers, such as 0..=64 or 0..4096 step 64")),
    }
}

/// A value that may be given alone or in a list, as text in lower case.
fn texts(value: &Toml) -> Result<Vec<String>, String> {
    let text = |value: &Toml| match value {
        Toml::String(text) => Ok(text.trim().to_lowercase()),
        Toml::Integer(number) => Ok(number.to_string()),
        Toml::Float(number) => Ok(format!("{number:?}")),
        Toml::Boolean(truth) => Ok(truth.to_string()),
        other => Err(format!("give text or a number, and no {}", other.type_str())),
    };
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice).iter().map(text).collect()
}

/// The entries of a table with their keys in lower case, sorted.
fn entries(table: &toml::Table) -> Result<Vec<(String, &Toml)>, String> {
    let mut entries: Vec<_> = table.iter().map(|(key, value)| (key.trim().to_lowercase(), value)).collect();
    entries.sort_by(|a, b| a.0.cmp(&b.0));
    match entries.windows(2).find(|pair| pair[0].0 == pair[1].0) {
        Some(pair) => Err(format!("{:?} is given twice", pair[0].0)),
        None => Ok(entries),
    }
}

fn variable((name, value): (String, &Toml)) -> Result<Variable, String> {
    if !name.starts_with(char::is_alphabetic) || !name.chars().all(|c| c.is_alphanumeric() || c == '_') {
        return Err(format!("{name:?} cannot name a variable; start with a letter"));
    }
    let values = texts(value).and_then(|texts| match texts.is_empty() {
        true => Err("it has no values".into()),
        false => texts.iter().flat_map(|text| text.split(',')).map(whole_range).collect(),
    });
    Ok(Variable { values: values.map_err(|why| format!("{name}: {why}"))?, name })
}

fn operand(text: &str, variables: &[&str]) -> Result<Operand, String> {
    let mut words: Vec<_> = text.split(':').map(str::trim).collect();
    let last = words.pop().unwrap_or_default();
    let (mut form, mut writable, mut ty) = (None, None, None);
    for word in words {
        let is_repeated = match word {
            "ptr" | "buf" => form.replace(Form::Pointer).is_some(),
            "slice" => form.replace(Form::Slice).is_some(),
            "string" => form.replace(Form::String).is_some(),
            "in" | "out" | "inout" => writable.replace(word != "in").is_some(),
            _ => {
                let unknown = |error| format!("{error}, and a buffer is in, out or inout, after any slice or string");
                ty.replace(word.parse::<Type>().map_err(unknown)?).is_some()
            }
        };
        if is_repeated {
            return Err(format!("{word:?} is at odds with the words before it"));
        }
    }
    if let Some(writable) = writable.or((form == Some(Form::String)).then_some(false)) {
        let count = Expression::parse(last, variables)?;
        return Ok(Operand::Buffer { form: form.unwrap_or(Form::Pointer), writable, element: ty, count });
    } else if form.is_some() {
        return Err("say whether the buffer is in, out or inout, as in slice:in:n".into());
    } else if let Some(truth) = ["false", "true"].iter().position(|name| *name == last) {
        return Ok(Operand::Integer(Some(Type::Bool), Expression::parse(&truth.to_string(), &[])?));
    }
    let float = |text: &str| integer(text).map(|whole| whole as f64).or_else(|| text.parse().ok());
    let is_constant = integer(last).is_none() && !variables.contains(&last) && float(last).is_some();
    let Some((low, high, is_open)) = bounds(last).or(is_constant.then_some((last, last, false))) else {
        return Ok(Operand::Integer(ty, Expression::parse(last, variables)?));
    };
    let is_whole = integer(low).and(integer(high)).is_some();
    match float(low).zip(float(high)) {
        Some((low, high)) if low < high || low == high && !is_open || is_constant => {
            Ok(Operand::Range { ty, low, high, is_open, is_whole })
        }
        Some(_) => Err("the range has no values".into()),
        None => Err("a range lies between two numbers, as in -1.0..=1.0".into()),
    }
}

impl Custom {
    pub fn parse(text: &str) -> Result<Self, String> {
        let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n");
        let table: toml::Table = text.parse().map_err(|error: toml::de::Error| {
            let before = error.span().and_then(|span| text.get(..span.start)).unwrap_or_default();
            format!("line {}: {}", 1 + before.matches('\n').count(), error.message())
        })?;
        let entries = entries(&table)?;
        let find = |key| entries.iter().find(|(name, _)| name == key).map(|(_, value)| *value);
        if find("version").is_some_and(|version| version.as_integer() != Some(VERSION)) {
            return Err(format!("this isasim reads only contracts with version = {VERSION}"));
        }
        let mut contract = Self::default();
        // The arguments name the variables, so they go last.
        for (key, value) in entries.iter().rev() {
            contract.read(key, value).map_err(|why| format!("{}: {why}", key.escape_debug()))?;
        }
        find("args").map(|_| contract).ok_or_else(|| r#"it has no args, such as args = ["out:n", "in:n", "n"]"#.into())
    }

    fn read(&mut self, key: &str, value: &Toml) -> Result<(), String> {
        match key {
            "version" => {}
            "sweep" => {
                let table = value.as_table().ok_or(r#"give a table, such as { n = "0..=64" }"#)?;
                self.variables = entries(table)?.into_iter().map(variable).collect::<Result<_, _>>()?;
            }
            "args" => {
                let names: Vec<_> = self.variables.iter().map(|variable| variable.name.as_str()).collect();
                let read = |(index, text): (usize, &String)| {
                    operand(text, &names)
                        .map_err(|why| format!("arg{index} ({text:.40}): {why}").replace(char::is_control, "?"))
                };
                self.arguments = texts(value)?.iter().enumerate().map(read).collect::<Result<_, _>>()?;
            }
            "results" => {
                let types = texts(value)?.into_iter().map(|name| name.parse::<Type>().map_err(|why| why.to_string()));
                self.results = Some(types.collect::<Result<_, _>>()?);
            }
            "reference" => self.reference = Some(value.as_str().ok_or("give a function's name")?.trim().into()),
            "ulps" => {
                let ulps = value.as_integer().and_then(|ulps| ulps.try_into().ok());
                self.ulps = ulps.ok_or("give a whole number from 0 up")?;
            }
            _ => return Err("no such key; the keys are version sweep args results reference ulps".into()),
        }
        Ok(())
    }

    /// How many sets of values the variables have.
    pub fn points(&self) -> u128 {
        let count =
            |(range, step): &(RangeInclusive<i64>, u64)| u128::from(range.end().abs_diff(*range.start()) / step) + 1;
        self.variables.iter().map(|variable| variable.values.iter().map(count).sum()).fold(1, u128::saturating_mul)
    }

    pub fn nesting(&self) -> usize {
        let nesting = |operand: &Operand| match operand {
            Operand::Buffer { count: expression, .. } | Operand::Integer(_, expression) => expression.nesting,
            Operand::Range { .. } => 0,
        };
        self.arguments.iter().map(nesting).max().unwrap_or(0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SAMPLE: &str = r#"version = 1
sweep = { n = "0..=64", m = [1, "8..33 step 8"] }   # a comment
args = ["slice:out:n+12", "in:f32:(n + 1)*m", "u8:n", "-1.0..1e3", 7]
results = ["f64"]
ulps = 2
"#;

    #[test]
    fn reads_every_key() {
        let contract = Custom::parse(&format!("{SAMPLE}reference = 'main.Slow'")).unwrap();
        assert_eq!((contract.points(), contract.nesting(), contract.ulps), (65 * 5, 1, 2));
        assert_eq!((contract.reference.as_deref(), contract.results), (Some("main.Slow"), Some(vec![Type::F64])));
        let range = Operand::Range { ty: None, low: -1.0, high: 1000.0, is_open: true, is_whole: false };
        assert_eq!(contract.arguments[3], range);
    }

    #[test]
    fn reads_the_same_however_it_was_saved() {
        let variants = [
            SAMPLE.replace('\n', "\r\n"),
            SAMPLE.replace('\n', "\r"),
            format!("\u{feff}{SAMPLE}"),
            SAMPLE.to_uppercase(),
            format!("\n \n{}", SAMPLE.replace('\n', " \n\t\n")),
            SAMPLE.replace(':', " : ").replace("version = 1", ""),
        ];
        for variant in variants {
            assert_eq!(Custom::parse(&variant), Ok(Custom::parse(SAMPLE).unwrap()), "{variant}");
        }
    }

    #[test]
    fn says_what_is_wrong() {
        let cases = [
            ("version = 2\nfuture = 1", "version = 1"),
            ("args = []\nulp = 1", "ulp: no such key"),
            ("\nargs = [", "line 2"),
            ("args = ['in:k']", "\"k\" is no number"),
            ("args = ['slice:4']", "in, out or inout"),
            ("args = []\nsweep = { n = '5..5' }", "no values"),
            ("args = []\nARGS = []", "twice"),
            ("", "no args"),
        ];
        for (text, words) in cases {
            assert!(Custom::parse(text).is_err_and(|why| why.contains(words)), "{:?}", Custom::parse(text));
        }
    }
}
