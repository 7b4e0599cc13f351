//! Extended mnemonics, which take the values of mask fields into their names.

/// The suffixes for the masks of the condition code.
const CONDITIONS: [&str; 16] =
    ["", "o", "h", "nle", "l", "nhe", "lh", "ne", "e", "nlh", "he", "nl", "le", "nh", "no", ""];

/// Vector instructions whose last operand is an element size: their base mnemonics, and the suffix for each size from 0
/// up. A dash is a size that has none.
#[rustfmt::skip]
const SIZED: &[(&str, &str)] = &[
    ("va vacc vs vscbi", "b h f g q"),
    ("vavg vavgl vclz vctz vec vecl verim verll verllv vesl veslv vesra vesrav vesrl vesrlv vgfm vgfma vgm", "b h f g"),
    ("vlc vlgv vlp vlrep vlvg vmn vmnl vmrh vmrl vmx vmxl vpopct vrep vrepi", "b h f g"),
    ("vmae vmah vmale vmalh vmalo vmao vme vmh vmle vmlh vmlo vmo vseg vuph vuplh vupll", "b h f"),
    ("vmal vml vupl", "b hw f"),
    ("vac vaccc vsbcbi vsbi", "- - - - q"),
    ("vlbr vstbr", "- h f g q"),
    ("vlbrrep vler vpk vster", "- h f g"),
    ("vllez", "b h f g - - lf"),
    ("vllebrz", "- h f g - - e"),
    ("vsum", "b h"),
    ("vsumg", "- h f"),
    ("vsumq", "- - f g"),
];

/// Instructions whose last operand is left out if it is zero.
const OPTIONAL_MASK: &str =
    "popcnt troo trot trto trtt trte trtre cu12 cu14 cu21 cu24 vl vst vlm vstm sske idte crdte rdp vcvb vcvbg";

const COMPARE_AND_ACT: &str = "crj cgrj cij cgij clrj clgrj clij clgij crb cgrb cib cgib clrb clgrb clib clgib \
    crt cgrt cit cgit clrt clgrt clfit clgit";

fn is_one_of(names: &str, name: &str) -> bool {
    names.split(' ').any(|known| known == name)
}

fn suffix(list: &'static str, index: usize) -> Option<&'static str> {
    list.split(' ').nth(index).filter(|suffix| *suffix != "-")
}

/// An instruction's text as assemblers write it, from that with its base mnemonic.
pub fn rewrite(text: &str) -> String {
    let (name, rest) = text.split_once(' ').unwrap_or((text, ""));
    let mut operands = Operands(rest.split(", ").map(String::from).collect());
    match operands.extend(name) {
        Some(name) => format!("{name} {}", operands.0.join(", ")).trim_end().into(),
        None => text.into(),
    }
}

/// Each method that gives an extended mnemonic removes the operands that it stands for.
struct Operands(Vec<String>);

impl Operands {
    fn take(&mut self, index: usize) -> Option<usize> {
        let mask = self.0.get(index)?.parse().ok()?;
        self.0.remove(index);
        Some(mask)
    }

    fn pop(&mut self) -> Option<usize> {
        self.take(self.0.len().checked_sub(1)?)
    }

    fn push(&mut self, mask: usize) {
        self.0.push(mask.to_string());
    }

    fn extend(&mut self, name: &str) -> Option<String> {
        match name {
            "bcr" | "bc" | "bic" | "brc" | "brcl" => self.branch(name),
            "clt" | "clgt" => self.relation(name, 1),
            _ if is_one_of(COMPARE_AND_ACT, name) => self.relation(name, 2),
            _ if is_one_of(OPTIONAL_MASK, name) => (self.pop()? == 0).then(|| name.into()),
            _ if ["loc", "stoc", "sel"].iter().any(|stem| name.starts_with(stem)) => {
                Some(format!("{name}{}", CONDITIONS[self.pop().filter(|mask| (1..15).contains(mask))?]))
            }
            "risbg" | "risbgn" | "risbhg" | "risblg" | "rnsbg" | "rosbg" | "rxsbg" => self.selected_bits(name),
            _ if name.ends_with("bra") || name.ends_with("tra") => self.without_added_masks(name),
            "vgbm" => [(0, "vzero"), (0xffff, "vone")]
                .into_iter()
                .find_map(|(mask, name)| self.0.pop_if(|last| last.parse() == Ok(mask)).map(|_| name.into())),
            "vceq" | "vch" | "vchl" => self.with_code(name, "b h f g"),
            "vpks" | "vpkls" => self.with_code(name, "- h f g"),
            "vfae" | "vfee" | "vfene" | "vistr" | "vstrc" | "vstrs" => self.string(name),
            "vmsl" => (self.take(4)? == 3).then(|| "vmslg".into()),
            "vfi" | "vfll" | "vflr" | "vcfps" | "vcfpl" | "vcsfp" | "vclfp" => self.conversion(name),
            _ if name.starts_with("vf") || name.starts_with("wf") => self.vector_float(name),
            _ => {
                let (_, sizes) = SIZED.iter().find(|(names, _)| is_one_of(names, name))?;
                Some(format!("{name}{}", suffix(sizes, self.pop()?)?))
            }
        }
    }

    fn branch(&mut self, name: &str) -> Option<String> {
        let mask = self.take(0)?;
        let condition = CONDITIONS[mask];
        Some(match (name, mask) {
            ("bcr", 0) => {
                self.0.retain(|register| register != "%r0");
                "nopr".into()
            }
            ("bcr", _) => format!("b{condition}r"),
            ("bc", 0) => {
                self.0.retain(|address| address != "0");
                "nop".into()
            }
            ("bc", _) => format!("b{condition}"),
            ("bic", 0) => return None,
            ("bic", _) => format!("bi{condition}"),
            _ => format!("{}{}", if name == "brc" { "j" } else { "jg" }, if mask == 0 { "nop" } else { condition }),
        })
    }

    fn relation(&mut self, name: &str, index: usize) -> Option<String> {
        let mask = self.take(index).filter(|mask| mask.is_multiple_of(2) && (2..14).contains(mask))?;
        Some(format!("{name}{}", CONDITIONS[mask]))
    }

    /// A Z stands for the bit that zeros the rest, and a rotation of zero is left out.
    fn selected_bits(&mut self, name: &str) -> Option<String> {
        let (rotation, end) = (self.pop()?, self.pop()?);
        let zeroes = end >= 128 && matches!(name, "risbg" | "risbgn");
        self.push(if zeroes { end - 128 } else { end });
        if rotation != 0 {
            self.push(rotation);
        }
        Some(format!("{name}{}", if zeroes { "z" } else { "" }))
    }

    /// The floating-point-extension facility added mask fields, and an A to the mnemonics that show them.
    fn without_added_masks(&mut self, name: &str) -> Option<String> {
        let had_rounding = ["fi", "cf", "cg"].iter().any(|stem| name.starts_with(stem));
        let unused = self.pop()? == 0 && (had_rounding || self.take(1).unwrap_or(0) == 0);
        unused.then(|| name[..name.len() - 1].into())
    }

    fn with_code(&mut self, name: &str, sizes: &'static str) -> Option<String> {
        let code = ["", "s"].get(self.pop()?)?;
        Some(format!("{name}{}{code}", suffix(sizes, self.pop()?)?))
    }

    fn string(&mut self, name: &str) -> Option<String> {
        let (flags, size) = (self.pop()?, suffix("b h f", self.pop()?)?);
        let named = match (name, flags) {
            ("vfae" | "vstrc", _) => flags & 3,
            ("vfee" | "vfene", ..4) | ("vistr", 1) | ("vstrs", 2) => flags,
            _ => 0,
        };
        if named == 0 || matches!(name, "vfae" | "vstrc") {
            self.push(flags - named);
        }
        Some(format!("{name}{}{size}{}", ["", "z"][named >> 1], ["", "s"][named & 1]))
    }

    /// A W stands for the single-element bit. It shows each of these operands that fits one as a floating-point register.
    fn prefix(&mut self, controls: usize, scalars: std::ops::Range<usize>) -> &'static str {
        if controls & 8 == 0 {
            return "v";
        }
        for operand in self.0.iter_mut().take(scalars.end).skip(scalars.start) {
            if operand.strip_prefix("%v").is_some_and(|number| number.parse().is_ok_and(|number: u8| number < 16)) {
                *operand = operand.replace('v', "f");
            }
        }
        "w"
    }

    fn vector_float(&mut self, name: &str) -> Option<String> {
        let is_comparison = name.starts_with("vfc");
        let function = if is_comparison || is_one_of("vfmax vfmin vfpso", name) { Some(self.pop()?) } else { None };
        let (mut controls, mut format) = (self.pop()?, self.pop()?);
        if is_one_of("vfma vfms vfnma vfnms", name) {
            (controls, format) = (format, controls);
        } else if name.starts_with('w') {
            controls ^= 8;
        }
        let allowed = if is_comparison { 12 } else { 8 };
        if controls & !allowed != 0 || (format == 4 || name.starts_with('w')) && controls & 8 == 0 {
            return None;
        }
        let (mut stem, mut code) = (name[1..].to_owned(), "");
        match function {
            Some(function) if is_comparison => code = ["", "s"].get(function)?,
            Some(function @ ..3) if name == "vfpso" => stem = ["flc", "fln", "flp"][function].into(),
            Some(function) => self.push(function),
            None => {}
        }
        if controls & 4 != 0 {
            stem = stem.replacen('c', "k", 1);
        }
        let size = suffix("- - sb db xb", format)?;
        Some(format!("{}{stem}{size}{code}", self.prefix(controls, 0..if format == 4 { 0 } else { 4 })))
    }

    /// Several of these keep the names that they had before z14 and z15.
    fn conversion(&mut self, name: &str) -> Option<String> {
        let rounding = if name == "vfll" { None } else { Some(self.pop()?) };
        let (controls, format) = (self.pop()?, self.pop()?);
        let (generic, stems, extended) = match name {
            "vfi" => ("vfi", "- - fisb fidb fixb", 4),
            "vfll" => ("vlde", "- - ldeb flld", 3),
            "vflr" => ("vled", "- - - ledb flrx", 4),
            "vcfps" => ("vcdg", "- - cefb cdgb", 4),
            "vcfpl" => ("vcdlg", "- - celfb cdlgb", 4),
            "vcsfp" => ("vcgd", "- - cfeb cgdb", 4),
            _ => ("vclgd", "- - clfeb clgdb", 4),
        };
        let fits = (format != extended || controls & 8 != 0) && (rounding.is_some() || controls & 7 == 0);
        let Some(stem) = suffix(stems, format).filter(|_| fits) else {
            [format, controls].into_iter().chain(rounding).for_each(|mask| self.push(mask));
            return Some(generic.into());
        };
        rounding.into_iter().flat_map(|rounding| [controls & 7, rounding]).for_each(|mask| self.push(mask));
        let scalars = match stem {
            "fixb" => 0..0,
            "flld" => 1..2,
            "flrx" => 0..1,
            _ => 0..2,
        };
        Some(format!("{}{stem}", self.prefix(controls, scalars)))
    }
}
