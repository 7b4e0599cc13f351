//! The transcripts in the README and the manual: indented lines that start with `$`, and what follows them.

use std::fs;
use std::path::{Path, PathBuf};

use isasim_core::Port;
use isasim_tests::{build_go, clang, output, root, succeed};

use crate::shell;

/// Each command on a page, with the lines that it is shown to print.
fn transcripts(page: &str) -> Vec<(&str, Vec<&str>)> {
    let (mut found, mut is_open) = (Vec::<(&str, Vec<&str>)>::new(), false);
    for line in page.lines() {
        match (line.strip_prefix("    $ "), line.strip_prefix("    ").or(line.is_empty().then_some(""))) {
            (Some(command), _) => {
                found.push((command, Vec::new()));
                is_open = true;
            }
            (_, Some(shown)) if is_open => found.last_mut().unwrap().1.push(shown),
            _ => is_open = false,
        }
    }
    for (_, shown) in &mut found {
        while shown.pop_if(|line| line.is_empty()).is_some() {}
    }
    found
}

/// Whether `shown` is `printed`, where a line of `...` stands for any lines.
fn matches(shown: &[&str], printed: &[&str]) -> bool {
    match shown.split_first() {
        None => printed.is_empty(),
        Some((line, rest)) if line.trim() == "..." => (0..=printed.len()).any(|skip| matches(rest, &printed[skip..])),
        Some((line, rest)) => {
            printed.first().is_some_and(|first| first.trim_end() == *line) && matches(rest, &printed[1..])
        }
    }
}

/// Puts what the transcripts refer to in a folder.
fn furnish(folder: &Path) {
    let guests = root().join("tests/guests");
    for name in ["go.mod", "main.go"] {
        fs::copy(guests.join("compare").join(name), folder.join(name)).unwrap();
    }
    fs::copy(build_go(Port::Riscv64, "go/race"), folder.join("race")).unwrap();
    let flags = ["-g", "-nostdlib", "-static", "-fno-pic", "-mno-abicalls", "-o", "negate"];
    succeed(clang(Port::Mips64).current_dir(folder).args(flags).arg(guests.join("strict/negate.S")));
}

#[test]
fn every_transcript_is_true() {
    let pages = ["docs", "docs/ports"].into_iter().flat_map(|folder| fs::read_dir(root().join(folder)).unwrap());
    let pages = pages.map(|entry| entry.unwrap().path()).filter(|path| path.is_file());
    let (mut wrong, mut count) = (Vec::new(), 0);
    for path in pages.chain([root().join("README.md")]).collect::<Vec<PathBuf>>() {
        let (page, folder) = (fs::read_to_string(&path).unwrap(), tempfile::tempdir().unwrap());
        let transcripts = transcripts(&page);
        if !transcripts.is_empty() {
            furnish(folder.path());
        }
        for (command, shown) in transcripts {
            count += 1;
            if let Some(name) = command.strip_prefix("cat ") {
                fs::write(folder.path().join(name), shown.join("\n") + "\n").unwrap();
            }
            let ending = output(shell(&format!("{{ {command}\n}} 2>&1"), folder.path()).env("GOFLAGS", "-vet=off"));
            let printed = String::from_utf8(ending.stdout).unwrap();
            // A command whose output is left out may report findings, but must be understood.
            let is_true = match shown.is_empty() {
                true => matches!(ending.status.code(), Some(0 | 1)) && !printed.contains("FAIL"),
                false => matches(&shown, &printed.lines().collect::<Vec<_>>()),
            };
            wrong.extend((!is_true).then(|| format!("{}: $ {command}\n{printed}", path.display())));
        }
    }
    assert!(wrong.is_empty() && count > 15, "{}", wrong.join("\n"));
}
