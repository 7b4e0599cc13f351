//! The registers as GDB wants them: under its names, in its features, and in the target's byte order.

use std::fmt::Write;

use isasim_core::{Cpu, Endian, Family, Register, Regs};

/// One register of GDB's: some bytes of one of ours, or else zeros that cannot be changed.
pub struct Shown {
    feature: &'static str,
    name: String,
    source: Option<&'static Register>,
    /// From the source's least significant byte.
    offset: usize,
    pub size: usize,
    ty: String,
}

/// A feature, and rows of `NAMES SOURCE BITS TYPE [BYTE-OFFSET]`. `NAMES` is a comma list, or has `{FROM..TO}` for a
/// bank. A `SOURCE` of `=` is the name itself, one of `-` is nothing, and `#` stands for the number in a bank. `W` bits
/// are a word, and `*` all that the source has. A feature is left out if the CPU lacks one of its sources.
type Feature = (&'static str, &'static [&'static str]);

const AMD64: &[Feature] = &[
    (
        "org.gnu.gdb.i386.core",
        &[
            "rax,rbx,rcx,rdx,rsi,rdi = 64 int64",
            "rbp,rsp = 64 data_ptr",
            "r{8..16} = 64 int64",
            "rip pc 64 code_ptr",
            "eflags = 32 flags",
            "cs,ss,ds,es,fs,gs - 32 int32",
            "st{0..8} = 80 i387_ext",
            "fctrl,fstat = 32 int",
            "ftag,fiseg,fioff,foseg,fooff,fop - 32 int",
        ],
    ),
    ("org.gnu.gdb.i386.sse", &["xmm{0..16} = 128 lanes", "mxcsr = 32 int"]),
    ("org.gnu.gdb.i386.linux", &["orig_rax - 64 int"]),
    ("org.gnu.gdb.i386.segments", &["fs_base,gs_base = 64 int"]),
    ("org.gnu.gdb.i386.avx", &["ymm{0..16}h ymm# 128 uint128 16"]),
];

const ARM64: &[Feature] = &[
    ("org.gnu.gdb.aarch64.core", &["x{0..31} = 64 int", "sp = 64 data_ptr", "pc = 64 code_ptr", "cpsr nzcv 32 flags"]),
    ("org.gnu.gdb.aarch64.fpu", &["v{0..32} = 128 lanes", "fpsr,fpcr = 32 flags"]),
    ("org.gnu.gdb.aarch64.tls", &["tpidr = 64 data_ptr"]),
];

const LOONG: &[Feature] = &[
    (
        "org.gnu.gdb.loongarch.base",
        &["r{0..32} R# 64 int64", "orig_a0 - 64 int64", "pc = 64 code_ptr", "badv - 64 code_ptr"],
    ),
    ("org.gnu.gdb.loongarch.fpu", &["f{0..32} = 64 ieee_double", "fcc{0..8} = 8 uint8", "fcsr = 32 uint32"]),
    ("org.gnu.gdb.loongarch.lsx", &["vr{0..32} = 128 lanes"]),
    ("org.gnu.gdb.loongarch.lasx", &["xr{0..32} = 256 lanes"]),
];

const MIPS: &[Feature] = &[
    ("org.gnu.gdb.mips.cpu", &["r{0..32} = W int", "lo,hi,pc = W int"]),
    ("org.gnu.gdb.mips.cp0", &["status,badvaddr,cause - W int"]),
    ("org.gnu.gdb.mips.fpu", &["f{0..32} = W float", "fcsr = W int", "fir - W int"]),
    ("org.gnu.gdb.mips.linux", &["restart - W int"]),
    ("isasim.mips.msa", &["w{0..32} = 128 lanes", "msacsr = 32 int"]),
];

const PPC: &[Feature] = &[
    (
        "org.gnu.gdb.power.core",
        &[
            "r{0..32} = 64 uint64",
            "pc = 64 code_ptr",
            "msr - 64 uint64",
            "cr = 32 uint32",
            "lr = 64 code_ptr",
            "ctr = 64 uint64",
            "xer = 32 uint32",
        ],
    ),
    ("org.gnu.gdb.power.fpu", &["f{0..32} = 64 ieee_double", "fpscr = 64 int"]),
    ("org.gnu.gdb.power.altivec", &["vr{0..32} v# 128 lanes", "vscr,vrsave = 32 int"]),
    ("org.gnu.gdb.power.vsx", &["vs{0..32}h vs# 64 uint64"]),
];

const RISCV: &[Feature] = &[
    (
        "org.gnu.gdb.riscv.cpu",
        &["x0 = 64 int", "x1 = 64 code_ptr", "x2 = 64 data_ptr", "x{3..32} = 64 int", "pc = 64 code_ptr"],
    ),
    ("org.gnu.gdb.riscv.fpu", &["f{0..32} = 64 ieee_double", "fcsr = 32 int"]),
    ("org.gnu.gdb.riscv.vector", &["v{0..32} = * lanes"]),
    ("org.gnu.gdb.riscv.csr", &["vstart,vcsr,vl,vtype,vlenb = 64 int"]),
];

const S390X: &[Feature] = &[
    ("org.gnu.gdb.s390.core", &["pswm = 64 uint64", "pswa pc 64 uint64", "r{0..16} = 64 uint64"]),
    ("org.gnu.gdb.s390.acr", &["acr{0..16} = 32 uint32"]),
    ("org.gnu.gdb.s390.fpr", &["fpc = 32 uint32", "f{0..16} = 64 ieee_double"]),
    ("org.gnu.gdb.s390.vx", &["v{0..16}l v# 64 uint64", "v{16..32} = 128 lanes"]),
];

/// All that GDB is told of a CPU.
pub struct Description {
    pub registers: Vec<Shown>,
    pub xml: String,
    /// Whether GDB takes a watchpoint to stop before its instruction, which it then steps itself.
    pub watches_stop_early: bool,
    endian: Endian,
}

/// Each name of a row, with its number in the bank.
fn names(text: &str) -> Vec<(String, usize)> {
    let bank = || {
        let (prefix, rest) = text.split_once('{')?;
        let ((from, to), suffix) =
            rest.split_once('}').and_then(|(range, suffix)| Some((range.split_once("..")?, suffix)))?;
        Some(
            (from.parse().ok()?..to.parse().ok()?)
                .map(|number| (format!("{prefix}{number}{suffix}"), number))
                .collect(),
        )
    };
    bank().unwrap_or_else(|| text.split(',').map(|name| (name.into(), 0)).collect())
}

fn read_feature(cpu: Cpu, &(feature, rows): &Feature) -> Option<Vec<Shown>> {
    let mut registers = Vec::new();
    for row in rows {
        let words: Vec<_> = row.split(' ').collect();
        for (name, number) in names(words[0]) {
            let source = match words[1] {
                "-" => None,
                "=" => Some(cpu.register(&name)?),
                other => Some(cpu.register(&other.replace('#', &number.to_string()))?),
            };
            let bits = match words[2] {
                "W" => 8 * cpu.port().word_size(),
                "*" => source?.bits,
                bits => bits.parse().ok()?,
            };
            let ty = match words[3] {
                "float" => (if bits == 32 { "ieee_single" } else { "ieee_double" }).into(),
                "flags" => format!("{name}_flags"),
                ty => ty.into(),
            };
            let offset = words.get(4).map_or(Some(0), |offset| offset.parse().ok())?;
            // GDB takes 32-bit floats for the halves of doubles, whatever mode the program has picked.
            let is_upper_half = ty == "ieee_single" && number % 2 == 1;
            let (source, offset) =
                if is_upper_half { (cpu.register(&format!("f{}", number - 1)), 4) } else { (source, offset) };
            registers.push(Shown { feature, name, source, offset, size: bits / 8, ty });
        }
    }
    Some(registers)
}

/// The definition of a type that GDB does not have built in.
fn define(shown: &Shown, xml: &mut String) {
    const LANES: [(&str, &str, usize); 6] = [
        ("u8", "uint8", 1),
        ("u16", "uint16", 2),
        ("u32", "uint32", 4),
        ("u64", "uint64", 8),
        ("f32", "ieee_single", 4),
        ("f64", "ieee_double", 8),
    ];
    if shown.ty == "lanes" {
        for (name, ty, size) in LANES {
            let _ = writeln!(xml, r#"<vector id="v{name}" type="{ty}" count="{}"/>"#, shown.size / size);
        }
        let fields = LANES.map(|(name, ..)| format!(r#"<field name="{name}" type="v{name}"/>"#));
        let _ = writeln!(xml, r#"<union id="lanes">{}</union>"#, fields.concat());
    } else if let Some(source) = shown.source.filter(|_| shown.ty.ends_with("_flags")) {
        let field = |&(name, low, width): &(&str, u8, u8)| {
            format!(r#"<field name="{name}" start="{low}" end="{}"/>"#, low + width - 1)
        };
        let fields: String = source.fields.iter().map(field).collect();
        let _ = writeln!(xml, r#"<flags id="{}" size="{}">{fields}</flags>"#, shown.ty, shown.size);
    }
}

impl Description {
    pub fn of(cpu: Cpu) -> Self {
        let (architecture, features, watches_stop_early) = match cpu.port().family() {
            Family::Amd64 => ("i386:x86-64", AMD64, false),
            Family::Arm64 => ("aarch64", ARM64, true),
            Family::Loong => ("loongarch64", LOONG, true),
            Family::Mips => ("mips", MIPS, true),
            Family::Ppc => ("powerpc:common64", PPC, true),
            Family::Riscv => ("riscv:rv64", RISCV, true),
            Family::S390x => ("s390:64-bit", S390X, false),
        };
        let registers: Vec<_> = features.iter().filter_map(|feature| read_feature(cpu, feature)).flatten().collect();
        let mut xml = format!(
            "<?xml version=\"1.0\"?>\n<target>\n<architecture>{architecture}</architecture>\n<osabi>GNU/Linux</osabi>\n"
        );
        for feature in registers.chunk_by(|a, b| a.feature == b.feature) {
            let _ = writeln!(xml, r#"<feature name="{}">"#, feature[0].feature);
            feature.chunk_by(|a, b| a.ty == b.ty).for_each(|alike| define(&alike[0], &mut xml));
            for Shown { name, size, ty, .. } in feature {
                let group = if ty == "lanes" { r#" group="vector""# } else { "" };
                let _ = writeln!(xml, r#"<reg name="{name}" bitsize="{}" type="{ty}"{group}/>"#, 8 * size);
            }
            xml += "</feature>\n";
        }
        xml += "</target>\n";
        Self { registers, xml, watches_stop_early, endian: cpu.port().endian() }
    }

    fn reorder(&self, mut bytes: Vec<u8>) -> Vec<u8> {
        if self.endian == Endian::Big {
            bytes.reverse();
        }
        bytes
    }

    pub fn read(&self, shown: &Shown, regs: &Regs) -> Vec<u8> {
        let mut bytes = shown.source.map(|source| whole(source, regs)).unwrap_or_default();
        bytes.resize(shown.offset + shown.size, 0);
        self.reorder(bytes.split_off(shown.offset))
    }

    /// Our register and all its bytes, if writing `value` changes one.
    pub fn change(&self, shown: &Shown, regs: &Regs, value: &[u8]) -> Option<(&'static Register, Vec<u8>)> {
        let source = shown.source?;
        let mut bytes = whole(source, regs);
        bytes[shown.offset..].iter_mut().zip(self.reorder(value.into())).for_each(|(byte, new)| *byte = new);
        (bytes != whole(source, regs)).then_some((source, bytes))
    }
}

fn whole(register: &Register, regs: &Regs) -> Vec<u8> {
    let mut bytes = vec![0; register.size()];
    register.read(regs, &mut bytes);
    bytes
}
