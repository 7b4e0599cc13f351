//! The format for scripts: JSON Lines.

use std::io::{self, Write};
use std::sync::Arc;

use serde::Deserialize;

use crate::spelling::{Spellings, push_decimal, push_hex, push_number};
use crate::{Event, FORMAT, Header, Layout, Place, Record, Site, VERSION, damaged};

/// Ends a line. Lines are left open until it is known whether another follows.
pub(crate) fn close(out: &mut Vec<u8>, last: bool) {
    out.extend_from_slice(if last { b",\"last\":true}\n" } else { b"}\n" });
}

fn push_string(out: &mut Vec<u8>, before: &str, text: &str) -> io::Result<()> {
    out.extend_from_slice(before.as_bytes());
    Ok(serde_json::to_writer(out, text)?)
}

pub(crate) fn open_header(out: &mut Vec<u8>, header: &Header) -> io::Result<()> {
    write!(out, r#"{{"format":"{FORMAT}","version":{VERSION},"port":"{}""#, header.port)?;
    push_string(out, r#","cpu":"#, &header.cpu)?;
    let Some(Layout { program: [start, end], stack }) = header.layout else { return Ok(()) };
    write!(out, r#","program":["{start:#x}","{end:#x}"],"stack":"{stack:#x}""#)
}

pub(crate) fn parse_layout(header: &serde_json::Value) -> Option<Layout> {
    let number = |value: &serde_json::Value| address(value.as_str()?).ok();
    let program = [number(&header["program"][0])?, number(&header["program"][1])?];
    Some(Layout { program, stack: number(&header["stack"])? })
}

/// The keys of a site that come before the effects, and those that come after.
fn spell(site: &Site, [before, after]: &mut [Vec<u8>; 2]) -> io::Result<()> {
    write!(before, r#","pc":"{:#x}","bytes":""#, site.pc)?;
    push_hex(before, &site.bytes);
    push_string(before, r#"","text":"#, &site.text)?;
    before.extend(br#","regs":{"#);
    if let Some((name, offset)) = &site.symbol {
        push_string(after, r#","symbol":"#, name)?;
        write!(after, r#","offset":"{offset:#x}""#)?;
    }
    if let Some((file, line)) = &site.line {
        push_string(after, r#","file":"#, file)?;
        write!(after, r#","line":{line}"#)?;
    }
    Ok(())
}

pub(crate) fn open_record(out: &mut Vec<u8>, record: &Record, spellings: &mut Spellings) -> io::Result<()> {
    let [before, after] = spellings.of(&record.site, spell)?;
    out.extend(br#"{"n":"#);
    push_decimal(out, record.number, 0);
    out.extend_from_slice(before);
    for effect in record.effects.iter() {
        let Place::Register(name) = effect.place else { continue };
        push_string(out, if out.ends_with(b"{") { "" } else { "," }, name)?;
        out.extend(b":\"");
        push_number(out, effect.bytes);
        out.push(b'"');
    }
    out.extend(br#"},"mem":["#);
    for effect in record.effects.iter() {
        let start = match effect.place {
            Place::Read => r#",{"op":"read","addr":""#,
            Place::Write => r#",{"op":"write","addr":""#,
            Place::Register(_) => continue,
        };
        out.extend_from_slice(&start.as_bytes()[out.ends_with(b"[").into()..]);
        push_number(out, &effect.address.to_le_bytes());
        out.extend(br#"","bytes":""#);
        push_hex(out, effect.bytes);
        out.extend(b"\"}");
    }
    out.extend(br#"],"thread":"#);
    push_decimal(out, record.thread.into(), 0);
    out.extend_from_slice(after);
    if !record.events.is_empty() {
        out.extend(br#","events":"#);
        serde_json::to_writer(out, &record.events)?;
    }
    Ok(())
}

#[derive(Deserialize)]
struct Line {
    n: u64,
    pc: String,
    bytes: String,
    text: String,
    regs: serde_json::Map<String, serde_json::Value>,
    mem: Vec<Access>,
    #[serde(default)]
    thread: u32,
    symbol: Option<String>,
    offset: Option<String>,
    file: Option<String>,
    line: Option<u32>,
    #[serde(default)]
    events: Vec<Event>,
    #[serde(default)]
    last: bool,
}

#[derive(Deserialize)]
struct Access {
    op: Op,
    addr: String,
    bytes: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Op {
    Read,
    Write,
}

fn digits(text: &str) -> io::Result<&str> {
    text.strip_prefix("0x")
        .or(text.strip_prefix("0X"))
        .filter(|rest| !rest.is_empty())
        .ok_or_else(|| damaged(format!("{text:?} is no 0x number")))
}

fn address(text: &str) -> io::Result<u64> {
    u64::from_str_radix(digits(text)?, 16).map_err(damaged)
}

/// Reads a line into `record`, and says whether it is the last.
pub(crate) fn parse_record(text: &[u8], record: &mut Record) -> io::Result<bool> {
    let line: Line = serde_json::from_slice(text).map_err(damaged)?;
    record.site = Arc::new(Site {
        pc: address(&line.pc)?,
        bytes: hex::decode(line.bytes).map_err(damaged)?,
        text: line.text,
        symbol: line.symbol.zip(Some(line.offset.map_or(Ok(0), |offset| address(&offset))?)),
        line: line.file.zip(line.line),
    });
    (record.number, record.thread, record.events) = (line.n, line.thread, line.events);
    record.effects.clear();
    for access in line.mem {
        let place = if matches!(access.op, Op::Read) { Place::Read } else { Place::Write };
        record.effects.push(place, address(&access.addr)?, &hex::decode(access.bytes).map_err(damaged)?);
    }
    for (name, value) in line.regs {
        let digits = digits(value.as_str().unwrap_or_default())?;
        let mut bytes = hex::decode("0".repeat(digits.len() % 2) + digits).map_err(damaged)?;
        bytes.reverse();
        record.effects.push(Place::Register(name.into()), 0, &bytes);
    }
    Ok(line.last)
}
