//! Extended mnemonics, where LLVM prints them.

use isasim_core::Fields;

type Alias = Option<String>;

fn when(applies: bool, text: &str) -> Alias {
    applies.then(|| text.into())
}

fn same(i: Fields, x: &str, y: &str) -> bool {
    i.u(x) == i.u(y)
}

pub fn addi(i: Fields) -> Alias {
    when(i.u("RA") == 0, "li {RT}, {SI}")
}

pub fn addis(i: Fields) -> Alias {
    when(i.u("RA") == 0, "lis {RT}, {SI}")
}

pub fn paddi(i: Fields) -> Alias {
    when(i.u("RA") == 0 && !i.flag("R"), "pli {RT}, {SI}")
}

pub fn addpcis(i: Fields) -> Alias {
    when(i.u("D") == 0, "lnia {RT}")
}

pub fn subf(i: Fields) -> Alias {
    when(!i.flag("OE"), "sub{Rc} {RT}, {RB}, {RA}")
}

pub fn subfc(i: Fields) -> Alias {
    when(!i.flag("OE"), "subc{Rc} {RT}, {RB}, {RA}")
}

pub fn ori(i: Fields) -> Alias {
    when(i.word << 38 == 0, "nop")
}

pub fn xori(i: Fields) -> Alias {
    when(i.word << 38 == 0, "xnop")
}

pub fn or(i: Fields) -> Alias {
    when(same(i, "RS", "RB"), "mr{Rc} {RA}, {RS}")
}

pub fn nor(i: Fields) -> Alias {
    when(same(i, "RS", "RB"), "not{Rc} {RA}, {RS}")
}

pub fn isel(i: Fields) -> Alias {
    ["lt", "gt", "eq"].get(i.index("BC")).map(|bit| format!("isel{bit} {{RT}}, {{RA|0}}, {{RB}}"))
}

/// The last operand of a comparison or trap, and the suffix that it gives the mnemonic.
fn comparand(i: Fields) -> (&'static str, &'static str) {
    match (i.get("RB"), i.get("SI")) {
        (Some(_), _) => ("{RB}", ""),
        (_, Some(_)) => ("{SI}", "i"),
        _ => ("{UI}", "i"),
    }
}

fn comparison(i: Fields, stem: &str) -> Alias {
    let (size, field) = (if i.flag("L") { 'd' } else { 'w' }, if i.flag("BF") { "{BF}, " } else { "" });
    let (last, suffix) = comparand(i);
    Some(format!("{stem}{size}{suffix} {field}{{RA}}, {last}"))
}

pub fn cmp(i: Fields) -> Alias {
    comparison(i, "cmp")
}

pub fn cmpl(i: Fields) -> Alias {
    comparison(i, "cmpl")
}

fn trap(i: Fields, stem: &str) -> Alias {
    let conditions = [(16, "lt"), (4, "eq"), (8, "gt"), (24, "ne"), (2, "llt"), (1, "lgt"), (31, "u")];
    let ((_, condition), (last, suffix)) = (conditions.into_iter().find(|(to, _)| *to == i.u("TO"))?, comparand(i));
    Some(format!("{stem}{condition}{suffix} {{RA}}, {last}"))
}

pub fn tw(i: Fields) -> Alias {
    when(i.word == 0x7fe0_0008, "trap").or_else(|| trap(i, "tw"))
}

pub fn td(i: Fields) -> Alias {
    trap(i, "td")
}

pub fn rlwinm(i: Fields) -> Alias {
    match (i.u("SH"), i.u("MB"), i.u("ME"), i.flag("Rc")) {
        (sh, 0, me, false) if sh + me == 31 => Some("slwi {RA}, {RS}, {SH}".into()),
        (sh, mb, 31, false) if sh + mb == 32 => Some("srwi {RA}, {RS}, {MB}".into()),
        (_, 0, 31, _) => Some("rotlwi{Rc} {RA}, {RS}, {SH}".into()),
        (sh, _, me, _) => when(sh == 0 && me == 31, "clrlwi{Rc} {RA}, {RS}, {MB}"),
    }
}

pub fn rlwnm(i: Fields) -> Alias {
    when(i.u("MB") == 0 && i.u("ME") == 31, "rotlw{Rc} {RA}, {RS}, {RB}")
}

pub fn rldicl(i: Fields) -> Alias {
    when(i.u("MB") == 0, "rotldi{Rc} {RA}, {RS}, {SH}").or_else(|| when(i.u("SH") == 0, "clrldi{Rc} {RA}, {RS}, {MB}"))
}

pub fn rldicr(i: Fields) -> Alias {
    when(i.u("SH") + i.u("ME") == 63 && !i.flag("Rc"), "sldi {RA}, {RS}, {SH}")
}

pub fn rldcl(i: Fields) -> Alias {
    when(i.u("MB") == 0, "rotld{Rc} {RA}, {RS}, {RB}")
}

/// What BO tests, as the middle of a mnemonic; its prediction hint; and whether it tests a bit of CR.
fn branch_condition(i: Fields) -> Option<(&'static str, &'static str, bool)> {
    let hint = |at: u32| [Some(""), None, Some("-"), Some("+")][at as usize];
    let bo = i.u("BO");
    match bo {
        0 | 2 | 8 | 10 => Some((["dnzf", "dzf", "dnzt", "dzt"][(bo >> 2 | bo >> 1 & 1) as usize], "", true)),
        4..=7 => Some(("f", hint(bo & 3)?, true)),
        12..=15 => Some(("t", hint(bo & 3)?, true)),
        16..=19 | 24..=27 if i.u("BI") == 0 => {
            Some((if bo & 2 == 0 { "dnz" } else { "dz" }, hint(bo >> 2 & 2 | bo & 1)?, false))
        }
        _ => None,
    }
}

pub fn bc(i: Fields) -> Alias {
    let (condition, hint, tests_bit) = branch_condition(i)?;
    Some(format!("b{condition}{{LK}}{{AA}}{hint} {}{{target}}", if tests_bit { "{BI}, " } else { "" }))
}

fn branch_to(i: Fields, register: &str) -> Alias {
    match branch_condition(i) {
        _ if i.flag("BH") => None,
        _ if i.u("BO") == 20 && i.u("BI") == 0 => Some(format!("b{register}{{LK}}")),
        Some((condition, hint, false)) if register == "lr" => Some(format!("b{condition}lr{{LK}}{hint}")),
        _ => Some(format!("bc{register}{{LK}} {{BO}}, {{BI}}")),
    }
}

pub fn bclr(i: Fields) -> Alias {
    branch_to(i, "lr")
}

pub fn bcctr(i: Fields) -> Alias {
    branch_to(i, "ctr")
}

pub fn sc(i: Fields) -> Alias {
    when(i.u("LEV") == 0, "sc")
}

pub fn creqv(i: Fields) -> Alias {
    when(same(i, "BT", "BA") && same(i, "BA", "BB"), "crset {BT}")
}

pub fn crxor(i: Fields) -> Alias {
    when(same(i, "BT", "BA") && same(i, "BA", "BB"), "crclr {BT}")
}

pub fn cror(i: Fields) -> Alias {
    when(same(i, "BA", "BB"), "crmove {BT}, {BA}")
}

pub fn crnor(i: Fields) -> Alias {
    when(same(i, "BA", "BB"), "crnot {BT}, {BA}")
}

pub fn mtcrf(i: Fields) -> Alias {
    when(i.u("FXM") == 0xff, "mtcr {RS}")
}

fn spr_name(i: Fields) -> Option<&'static str> {
    let names = [(1, "xer"), (3, "udscr"), (8, "lr"), (9, "ctr"), (17, "dscr"), (896, "ppr")];
    names.into_iter().find(|(number, _)| *number == i.u("SPR")).map(|(_, name)| name)
}

pub fn mfspr(i: Fields) -> Alias {
    when(i.u("SPR") == 287, "mfpvr {RT}").or_else(|| Some(format!("mf{} {{RT}}", spr_name(i)?)))
}

pub fn mtspr(i: Fields) -> Alias {
    Some(format!("mt{} {{RS}}", spr_name(i)?))
}

pub fn sync(i: Fields) -> Alias {
    let text = match (i.u("L"), i.u("SC")) {
        (l, 0) => ["sync", "lwsync", "ptesync", "sync 3", "phwsync", "plwsync", "sync 6", "sync 7"][l as usize],
        (1, 1) => "stncisync",
        (0, 2) => "stcisync",
        (0, 3) => "stsync",
        _ => return None,
    };
    Some(text.into())
}

pub fn wait(i: Fields) -> Alias {
    ["wait", "waitrsv"].get(i.index("WC")).and_then(|name| when(!i.flag("PL"), name))
}

pub fn paste(i: Fields) -> Alias {
    when(i.flag("L"), "paste. {RA|0}, {RB}")
}

pub fn mftb(i: Fields) -> Alias {
    when(i.u("SPR") == 269, "mftbu {RT}")
}

pub fn dcbf(i: Fields) -> Alias {
    let suffixes = [(0, "f"), (1, "fl"), (3, "flp"), (4, "fps"), (6, "stps")];
    suffixes.into_iter().find(|(l, _)| *l == i.u("L")).map(|(_, suffix)| format!("dcb{suffix} {{RA|0}}, {{RB}}"))
}

fn touch(i: Fields, stem: &str) -> Alias {
    let suffix = [(0, ""), (16, "t")].into_iter().find(|(hint, _)| *hint == i.u("TH"))?.1;
    Some(format!("{stem}{suffix} {{RA|0}}, {{RB}}"))
}

pub fn dcbt(i: Fields) -> Alias {
    touch(i, "dcbt")
}

pub fn dcbtst(i: Fields) -> Alias {
    touch(i, "dcbtst")
}

pub fn mtfsf(i: Fields) -> Alias {
    when(!i.flag("L") && !i.flag("W"), "mtfsf{Rc} {FLM}, {FRB}")
}

pub fn mtfsfi(i: Fields) -> Alias {
    Some(format!("mtfsfi{{Rc}} {}, {{U}}{}", i.u("BF"), if i.flag("W") { ", 1" } else { "" }))
}

pub fn vor(i: Fields) -> Alias {
    when(same(i, "VRA", "VRB"), "vmr {VRT}, {VRA}")
}

pub fn vnor(i: Fields) -> Alias {
    when(same(i, "VRA", "VRB"), "vnot {VRT}, {VRA}")
}

pub fn xvcpsgndp(i: Fields) -> Alias {
    when(same(i, "XA", "XB"), "xvmovdp {XT}, {XA}")
}

pub fn xvcpsgnsp(i: Fields) -> Alias {
    when(same(i, "XA", "XB"), "xvmovsp {XT}, {XA}")
}

pub fn xxpermdi(i: Fields) -> Alias {
    match (i.u("DM"), same(i, "XA", "XB")) {
        (0, true) => Some("xxspltd {XT}, {XA}, 0".into()),
        (3, true) => Some("xxspltd {XT}, {XA}, 1".into()),
        (0, false) => Some("xxmrghd {XT}, {XA}, {XB}".into()),
        (3, false) => Some("xxmrgld {XT}, {XA}, {XB}".into()),
        (selector, same) => when(selector == 2 && same, "xxswapd {XT}, {XA}"),
    }
}

fn move_from(i: Fields, size: &str) -> Alias {
    (i.u("XS") < 32).then(|| format!("mffpr{size} {{RA}}, f{}", i.u("XS")))
}

fn move_to(i: Fields, size: &str) -> Alias {
    (i.u("XT") < 32).then(|| format!("mtfpr{size} f{}, {{RA}}", i.u("XT")))
}

pub fn mfvsrd(i: Fields) -> Alias {
    move_from(i, "d")
}

pub fn mfvsrwz(i: Fields) -> Alias {
    move_from(i, "wz")
}

pub fn mtvsrd(i: Fields) -> Alias {
    move_to(i, "d")
}

pub fn mtvsrwa(i: Fields) -> Alias {
    move_to(i, "wa")
}

pub fn mtvsrwz(i: Fields) -> Alias {
    move_to(i, "wz")
}
