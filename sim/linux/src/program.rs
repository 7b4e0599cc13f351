//! Starting a program: mapping it and its dynamic linker, and building its first stack.

use crate::abi::KernelAbi;
use crate::calls::limits::Limits;
use crate::host::host;
use crate::space::Space;
use crate::{Command, Options, Process, ports, vdso};
use isasim_core::Port;
use isasim_engine::{ADDRESS_LIMIT, Machine, MapError, Memory, PAGE_SIZE, Permissions};
use isasim_loader::{Image, Kind, LoadError};
use std::ffi::{CString, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use syscalls::Errno;

/// Why a program cannot be started. The message leaves the program's name to the caller.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum StartError {
    #[error(transparent)]
    Load(#[from] LoadError),
    #[error("it is an object file or archive, not a program; link it, or use `isasim call`")]
    NotAProgram,
    #[error("{0}")]
    Cpu(String),
    #[error(
        "cannot load its dynamic linker {path}: {error}; name the root of its libraries with --sysroot, \
         such as --sysroot /usr/{}-linux-gnu{}",
        port.gnu_name(),
        if matches!(port, Port::Mips64 | Port::Mips64le) { "abi64" } else { "" }
    )]
    Interpreter { path: PathBuf, port: Port, error: LoadError },
    #[error("its segments, at {0:#x?}, do not fit in a process's address space")]
    DoesNotFit(std::ops::Range<u64>),
    #[error("its segments need {0} bytes of writable memory; raise --max-memory")]
    MemoryLimit(u64),
    #[error("its arguments and environment are too long, or hold a NUL")]
    Arguments,
    #[error(transparent)]
    Map(#[from] MapError),
    #[error("cannot set up its process: {0}")]
    Setup(Errno),
}

/// The program that a process is running.
pub struct Program {
    /// Absolute, and without links.
    pub path: PathBuf,
    /// The path as it was given.
    given_path: CString,
    /// The program, and then its dynamic linker.
    pub images: Vec<Image>,
    pub arguments: Vec<CString>,
    pub environment: Vec<CString>,
    pub auxv: Vec<u8>,
}

/// What an image is loaded for.
#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    /// To run from its entry: it is placed as Linux would, with its dynamic linker.
    Program,
    /// To have its functions called: it stays where it is, alone.
    Functions,
}

/// A program in a machine of its own, which is all of a start that can fail cleanly.
pub struct Loaded {
    pub machine: Machine,
    pub abi: &'static KernelAbi,
    pub program: Program,
    pub space: Space,
}

impl Loaded {
    pub fn new(
        mut image: Image,
        purpose: Purpose,
        command: &Command,
        options: &Options,
        cpu: &str,
        limits: &Limits,
    ) -> Result<Self, StartError> {
        let port = image.port();
        let is_program = purpose == Purpose::Program;
        if is_program && matches!(image.kind(), Kind::Object | Kind::Archive) {
            return Err(StartError::NotAProgram);
        }
        let cpu = (options.find_cpu)(port, cpu).map_err(StartError::Cpu)?;
        let abi = ports::abi(port);
        let mut machine = Machine::new((abi.select_mode)(cpu, &image).map_err(StartError::Cpu)?)?;
        machine.set_engine(options.engine);
        let mut space = Space::new(abi.address_limit.min(ADDRESS_LIMIT), limits.stack_size());

        let c_string = |text: &OsString| CString::new(text.as_bytes()).map_err(|_| StartError::Arguments);
        let arguments = command.arguments.iter().map(c_string).collect::<Result<Vec<_>, _>>()?;
        let environment = command.environment.iter().map(c_string).collect::<Result<Vec<_>, _>>()?;
        let size: usize = arguments.iter().chain(&environment).map(|text| text.count_bytes() + 9).sum();
        if size as u64 > (limits.stack_size() / 4).max(128 << 10) {
            return Err(StartError::Arguments);
        }
        let writable: u64 = image
            .segments()
            .filter(|segment| segment.writable)
            .map(|segment| segment.memory_size)
            .fold(0, u64::saturating_add);
        if options.max_memory.is_some_and(|most| writable > most) {
            return Err(StartError::MemoryLimit(writable));
        }

        let path = command.path.canonicalize().unwrap_or_else(|_| command.path.clone());
        if is_program {
            place(&mut image, space.limit / 3 * 2);
        }
        map_image(&mut machine.memory, &mut space, &image, &path)?;
        space.heap = image.span().end..image.span().end;
        let interpreter =
            image.interpreter().filter(|_| is_program).map(|name| open_interpreter(name, port, options)).transpose()?;
        let executable = if image.executable_stack() { Permissions::EXECUTE } else { Permissions::empty() };
        let mut images = vec![image];
        if let Some((mut image, path)) = interpreter {
            let size = image.span().end - image.span().start + image.alignment();
            let room =
                machine.memory.find_free(size, space.mapping_area()).ok_or(StartError::DoesNotFit(image.span()))?;
            let address = room + image.alignment() - 1;
            place(&mut image, address);
            map_image(&mut machine.memory, &mut space, &image, &path)?;
            images.push(image);
        }
        machine.memory.map(
            space.stack.start,
            space.stack.end - space.stack.start,
            Permissions::READ_WRITE | executable,
        )?;
        let code = vdso::page(abi, machine.cpu(), &images[0]);
        map_bytes(&mut machine.memory, space.vdso, PAGE_SIZE, &code, Permissions::READ | Permissions::EXECUTE)?;

        let given_path = c_string(&command.path.clone().into())?;
        let program = Program { path, given_path, images, arguments, environment, auxv: Vec::new() };
        Ok(Self { machine, abi, program, space })
    }
}

fn open_interpreter(name: &str, port: Port, options: &Options) -> Result<(Image, PathBuf), StartError> {
    let relative = name.trim_start_matches('/');
    // Debian's cross libraries keep in `lib` what programs look for in `lib64`.
    let candidates =
        [relative, &relative.replacen("lib64/", "lib/", 1)].map(|name| Some(options.sysroot.as_ref()?.join(name)));
    let path = candidates.into_iter().flatten().find(|path| path.exists()).unwrap_or_else(|| name.into());
    let image = Image::open(&path).and_then(|image| match image.port() {
        other if other != port => Err(LoadError::Unsupported(format!("it is for {other}"))),
        _ => Ok(image),
    });
    match image {
        Ok(image) => Ok((image, path)),
        Err(error) => Err(StartError::Interpreter { path, port, error }),
    }
}

/// Moves a position-independent image to the last suitable address that is not above `address`.
fn place(image: &mut Image, address: u64) {
    if image.is_position_independent() {
        image.rebase(0);
        image.rebase((address & !(image.alignment() - 1)).wrapping_sub(image.span().start));
    }
}

fn map_bytes(
    memory: &mut Memory,
    address: u64,
    size: u64,
    bytes: &[u8],
    permissions: Permissions,
) -> Result<(), MapError> {
    memory.map(address, size, Permissions::READ_WRITE)?;
    memory.write(address, bytes).map_err(|fault| MapError::NotMapped(fault.address))?;
    memory.protect(address, size, permissions)
}

fn map_image(memory: &mut Memory, space: &mut Space, image: &Image, path: &Path) -> Result<(), StartError> {
    let span = image.span();
    if span.start > span.end || span.end > space.mapping_area().end {
        return Err(StartError::DoesNotFit(span));
    }
    for segment in image.segments() {
        let mut permissions = Permissions::empty();
        permissions.set(Permissions::READ, segment.readable);
        permissions.set(Permissions::WRITE, segment.writable);
        permissions.set(Permissions::EXECUTE, segment.executable);
        // Linux maps whole pages of the file, so a segment shows its neighbours' bytes, up to its zeros.
        let lead = segment.address % PAGE_SIZE;
        let (start, size) = (segment.address - lead, (lead + segment.memory_size).next_multiple_of(PAGE_SIZE));
        let (file, has_zeros) = (image.file_bytes(), segment.memory_size > segment.data.len() as u64);
        let length = if has_zeros { lead + segment.data.len() as u64 } else { size };
        match segment.file_offset.checked_sub(lead).filter(|_| !segment.data.is_empty()) {
            Some(offset) => {
                let bytes = &file[offset as usize..file.len().min((offset + length) as usize)];
                map_bytes(memory, start, size, bytes, permissions)?;
                space.set_file(start..start + length.next_multiple_of(PAGE_SIZE), Some((path.into(), offset)));
            }
            None => map_bytes(memory, start, size, &[&vec![0; lead as usize], segment.data].concat(), permissions)?,
        }
    }
    Ok(())
}

impl Process {
    /// Builds the first stack and registers of the program that has just been loaded.
    pub(crate) fn begin_program(&mut self) -> Result<(), Errno> {
        self.build_stack()?;
        self.set_pc(self.images().last().map_or(0, Image::entry));
        (self.abi.start)(self)
    }

    /// The value of `AT_HWCAP`.
    pub fn hardware_capabilities(&self) -> u64 {
        (self.abi.capabilities)(self.machine.cpu()).hwcap
    }

    /// Puts the arguments, the environment and the auxiliary vector on the stack.
    pub(crate) fn build_stack(&mut self) -> Result<(), Errno> {
        use libc::*;
        let capabilities = (self.abi.capabilities)(self.machine.cpu());
        let mut random = [0; 16];
        self.fill_random(&mut random)?;

        // From the lowest address up: the random bytes, the platform, and the strings.
        let program = &self.program;
        let platform = capabilities.platform.unwrap_or_default();
        let mut data = [&random[..], platform.as_bytes(), &[0]].concat();
        let strings = program.arguments.iter().chain(&program.environment).chain([&program.given_path]);
        let size = data.len() + strings.clone().map(|text| text.count_bytes() + 1).sum::<usize>();
        let base = self.space.stack.end - 8 - size as u64;
        let mut addresses = Vec::new();
        for text in strings {
            addresses.push(base + data.len() as u64);
            data.extend(text.as_bytes_with_nul());
        }
        let (arguments, rest) = addresses.split_at(program.arguments.len());
        let (environment, name) = rest.split_at(program.environment.len());

        let (main, interpreter) = (&program.images[0], program.images.get(1));
        let headers = main.program_headers();
        let mut entries = capabilities.extra;
        entries.extend([
            (AT_HWCAP, capabilities.hwcap),
            (AT_PAGESZ, PAGE_SIZE),
            (AT_CLKTCK, 100),
            (AT_PHDR, headers.address),
            (AT_PHENT, headers.entry_size),
            (AT_PHNUM, headers.count),
            (AT_BASE, interpreter.map_or(0, Image::bias)),
            (AT_FLAGS, 0),
            (AT_ENTRY, main.entry()),
            (AT_UID, host!(self, getuid)?),
            (AT_EUID, host!(self, geteuid)?),
            (AT_GID, host!(self, getgid)?),
            (AT_EGID, host!(self, getegid)?),
            (AT_SECURE, 0),
            (AT_RANDOM, base),
            (AT_EXECFN, name[0]),
        ]);
        entries.extend(self.abi.frame_description.map(|_| (AT_SYSINFO_EHDR, self.space.vdso)));
        entries.extend(capabilities.hwcap2.map(|bits| (AT_HWCAP2, bits)));
        entries.extend(capabilities.platform.map(|_| (AT_PLATFORM, base + random.len() as u64)));
        let auxv: Vec<_> = entries.into_iter().chain([(AT_NULL, 0)]).flat_map(|(tag, value)| [tag, value]).collect();

        let words = [&[arguments.len() as u64], arguments, &[0], environment, &[0], &auxv].concat();
        let vectors = self.record(0).with_words(&words);
        let sp = (base - vectors.bytes.len() as u64) & !15;
        let name = program.given_path.as_bytes().rsplit(|&byte| byte == b'/').next().unwrap_or_default();
        self.threads.current_mut().name = name[..name.len().min(15)].to_vec();
        self.program.auxv = self.record(0).with_words(&auxv).bytes;
        self.store_bytes(base, &data)?;
        self.store(sp, &vectors)?;
        self.set(self.abi.stack_pointer, sp);
        Ok(())
    }
}
