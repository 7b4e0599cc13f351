//! The images of the x87, SSE and AVX state that FXSAVE and XSAVE make, and the instructions that move them.

use std::ops::Range;

use iced_x86::{Instruction, Mnemonic};
use isasim_core::{Access, Builder, Cond, Context, Cpu, Endian, Reg, Regs, Trap};

use crate::operands::Address;
use crate::registers::{RAX, RCX, RDX, X87_CONTROL, X87_STATUS, X87_TAGS, st, xmm};
use crate::{GENERAL_PROTECTION, Lowering, features, mxcsr, x87};

bitflags::bitflags! {
    /// Parts of the state, as XCR0 numbers them.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Components: u64 {
        const X87 = 1;
        const SSE = 2;
        const AVX = 4;
    }
}

const LEGACY: Components = Components::X87.union(Components::SSE);

const CONTROL: Range<usize> = 0..2;
const STATUS: Range<usize> = 2..4;
const TAGS: Range<usize> = 4..5;
/// The three above, and the last instruction's opcode and addresses, which isasim stores as zeros.
const ENVIRONMENT: Range<usize> = 0..24;
const MXCSR: Range<usize> = 24..28;
const MXCSR_MASK: Range<usize> = 28..32;
const STACK: Range<usize> = 32..160;
const LOWER_HALVES: Range<usize> = 160..416;
/// The length of FXSAVE's image.
pub const LEGACY_SIZE: usize = 512;
const XSTATE_BV: Range<usize> = 512..520;
const XCOMP_BV: Range<usize> = 520..528;
const HEADER: Range<usize> = 512..576;
/// Compacted or not, they lie here.
pub(crate) const UPPER_HALVES: Range<usize> = 576..832;
const COMPACTED: u64 = 1 << 63;

type Image = [u8; UPPER_HALVES.end];

/// XCR0.
pub fn enabled(cpu: Cpu) -> Components {
    if cpu.supports(features::AVX) { Components::all() } else { LEGACY }
}

/// The length of the image of all that a CPU has.
pub fn size(cpu: Cpu) -> usize {
    match () {
        () if cpu.supports(features::AVX) => UPPER_HALVES.end,
        () if cpu.supports(features::XSAVE) => HEADER.end,
        () => LEGACY_SIZE,
    }
}

/// The image of all that a CPU has, as XSAVE or else FXSAVE stores it.
pub fn save(cpu: Cpu, regs: &Regs) -> Vec<u8> {
    image(regs, enabled(cpu))[..size(cpu)].to_vec()
}

/// Loads an image of FXSAVE's length or of the CPU's [`size`]. Components that it lacks get their initial state.
pub fn restore(cpu: Cpu, regs: &mut Regs, bytes: &[u8]) -> Result<(), Trap> {
    let mut image = [0; _];
    image[..bytes.len()].copy_from_slice(bytes);
    let present = if bytes.len() > LEGACY_SIZE { check_header(cpu, &image)? } else { LEGACY };
    mxcsr::set(regs, checked_mxcsr(&image)?);
    load(regs, &image, enabled(cpu), present);
    Ok(())
}

/// Gives every component its initial state.
pub fn reset(regs: &mut Regs) {
    mxcsr::set(regs, mxcsr::INITIAL);
    load(regs, &[0; _], Components::all(), Components::empty());
}

fn get(image: &Image, field: Range<usize>) -> u64 {
    Endian::Little.read(&image[field])
}

fn put(image: &mut Image, field: Range<usize>, value: u64) {
    Endian::Little.write(&mut image[field], value);
}

/// Each register of a component, with the place of its bytes.
fn registers(component: Components) -> impl Iterator<Item = (Reg, Range<usize>)> {
    let (area, len, first): (_, _, fn(usize) -> Reg) = match component {
        Components::X87 => (STACK, 10, |n| st(n).low()),
        Components::SSE => (LOWER_HALVES, 16, |n| xmm(n).low()),
        _ => (UPPER_HALVES, 16, |n| xmm(n).next().low()),
    };
    area.step_by(16).enumerate().map(move |(n, start)| (first(n), start..start + len))
}

/// The manual lets a component count as in use even in its initial state, and here each one does.
fn image(regs: &Regs, components: Components) -> Image {
    let mut image = [0; _];
    put(&mut image, CONTROL, regs[X87_CONTROL]);
    put(&mut image, STATUS, x87::status(regs));
    put(&mut image, TAGS, regs[X87_TAGS]);
    put(&mut image, MXCSR, mxcsr::get(regs));
    put(&mut image, MXCSR_MASK, mxcsr::MASK);
    put(&mut image, XSTATE_BV, components.bits());
    for (first, place) in components.iter().flat_map(registers) {
        image[place.clone()].copy_from_slice(regs.bytes(first, place.len()));
    }
    image
}

/// Sets the `wanted` components, but not MXCSR: from the image if they are `present`, and else to their initial state.
fn load(regs: &mut Regs, image: &Image, wanted: Components, present: Components) {
    let mut initial = [0; _];
    put(&mut initial, CONTROL, x87::INITIAL_CONTROL);
    for component in wanted.iter() {
        let image = if present.contains(component) { image } else { &initial };
        if component == Components::X87 {
            x87::set_control(regs, get(image, CONTROL));
            x87::set_status(regs, get(image, STATUS));
            regs[X87_TAGS] = get(image, TAGS);
        }
        for (first, place) in registers(component) {
            regs.bytes_mut(first, place.len()).copy_from_slice(&image[place]);
        }
    }
}

fn checked_mxcsr(image: &Image) -> Result<u64, Trap> {
    Some(get(image, MXCSR)).filter(|value| value & !mxcsr::MASK == 0).ok_or(GENERAL_PROTECTION)
}

/// The components that the header says are present.
fn check_header(cpu: Cpu, image: &Image) -> Result<Components, Trap> {
    let (present, layout, enabled) = (get(image, XSTATE_BV), get(image, XCOMP_BV), enabled(cpu).bits());
    let reserved = &image[XCOMP_BV.end..HEADER.end];
    let valid = if layout & COMPACTED == 0 {
        layout == 0 && present & !enabled == 0 && reserved[..8] == [0; 8]
    } else {
        cpu.supports(features::XSAVEC)
            && layout & !enabled == COMPACTED
            && present & !(layout & enabled) == 0
            && reserved == [0; 48]
    };
    valid.then(|| Components::from_bits_truncate(present)).ok_or(GENERAL_PROTECTION)
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Layout {
    Legacy,
    Standard,
    Compacted,
}

impl Layout {
    /// The parts of an image, beside its header, that hold `components`.
    fn parts(self, components: Components) -> Vec<Range<usize>> {
        let with_mxcsr = if self == Self::Compacted { Components::SSE } else { Components::SSE | Components::AVX };
        let parts = [
            (Components::X87, ENVIRONMENT),
            (with_mxcsr, MXCSR.start..MXCSR_MASK.end),
            (Components::X87, STACK),
            (Components::SSE, LOWER_HALVES),
            (Components::AVX, UPPER_HALVES),
        ];
        parts.into_iter().filter(|(owners, _)| components.intersects(*owners)).map(|(_, part)| part).collect()
    }

    fn requested(self, cx: &Context<'_>) -> Components {
        if self == Self::Legacy { LEGACY } else { enabled(cx.cpu()) & Components::from_bits_truncate(cx.get(RAX)) }
    }
}

pub(crate) fn rows(mnemonic: Mnemonic) -> Option<Lowering> {
    use Mnemonic::*;
    Some(match mnemonic {
        Fxsave | Fxsave64 => |b, i| transfer(b, i, Layout::Legacy, Access::Write),
        Xsave | Xsave64 | Xsaveopt | Xsaveopt64 => |b, i| transfer(b, i, Layout::Standard, Access::Write),
        Xsavec | Xsavec64 => |b, i| transfer(b, i, Layout::Compacted, Access::Write),
        Fxrstor | Fxrstor64 => |b, i| transfer(b, i, Layout::Legacy, Access::Read),
        Xrstor | Xrstor64 => |b, i| transfer(b, i, Layout::Standard, Access::Read),
        Xgetbv => |b, _| {
            b.trap_if(Cond::Ne.of32(RCX, 0), GENERAL_PROTECTION);
            b.set(RAX, enabled(b.cpu()).bits());
            b.set(RDX, 0);
            b.note(|cx| {
                [RAX, RDX]
                    .into_iter()
                    .for_each(|slot| cx.undefined(slot, u64::from(u32::MAX) & !Components::all().bits()))
            });
        },
        _ => return None,
    })
}

fn transfer(b: &mut Builder, i: &Instruction, layout: Layout, access: Access) {
    let address = Address::of(b, i).value(b);
    b.check_alignment(access, address, 0, if layout == Layout::Legacy { 16 } else { 64 });
    let direction = if access == Access::Write { store_state } else { load_state };
    b.helper(move |cx| direction(cx, cx.get(address), layout));
}

fn read(cx: &mut Context<'_>, address: u64, image: &mut Image, part: Range<usize>) -> Result<(), Trap> {
    Ok(cx.bus().read(address.wrapping_add(part.start as u64), &mut image[part])?)
}

fn store_state(cx: &mut Context<'_>, address: u64, layout: Layout) -> Result<(), Trap> {
    let requested = layout.requested(cx);
    let (mut image, mut parts) = (image(cx.regs(), requested), layout.parts(requested));
    match layout {
        Layout::Legacy => {}
        Layout::Standard => {
            read(cx, address, &mut image, XSTATE_BV)?;
            let present = get(&image, XSTATE_BV) | requested.bits();
            put(&mut image, XSTATE_BV, present);
            parts.push(XSTATE_BV);
        }
        Layout::Compacted => {
            put(&mut image, XCOMP_BV, COMPACTED | requested.bits());
            parts.push(XSTATE_BV.start..XCOMP_BV.end);
        }
    }
    for part in &parts {
        cx.bus().probe(address.wrapping_add(part.start as u64), part.len() as u64, Access::Write)?;
    }
    Ok(parts.into_iter().try_for_each(|part| cx.bus().write(address.wrapping_add(part.start as u64), &image[part]))?)
}

fn load_state(cx: &mut Context<'_>, address: u64, mut layout: Layout) -> Result<(), Trap> {
    let (requested, mut present, mut image) = (layout.requested(cx), LEGACY, [0; _]);
    if layout != Layout::Legacy {
        read(cx, address, &mut image, HEADER)?;
        present = check_header(cx.cpu(), &image)?;
        if get(&image, XCOMP_BV) != 0 {
            layout = Layout::Compacted;
        }
    }
    let has_mxcsr = |parts: &[Range<usize>]| parts.iter().any(|part| part.start == MXCSR.start);
    let (sets_mxcsr, mut parts) = (has_mxcsr(&layout.parts(requested)), layout.parts(requested & present));
    put(&mut image, MXCSR, mxcsr::INITIAL);
    // The standard form has MXCSR whatever its header says.
    if sets_mxcsr && layout == Layout::Standard && !has_mxcsr(&parts) {
        parts.push(MXCSR);
    }
    parts.into_iter().try_for_each(|part| read(cx, address, &mut image, part))?;
    if sets_mxcsr {
        let value = checked_mxcsr(&image)?;
        mxcsr::set(cx.regs_mut(&mxcsr::SLOTS), value);
    }
    let mut changed: Vec<_> =
        requested.iter().flat_map(registers).flat_map(|(first, _)| [first, first.plus(1)]).collect();
    if requested.contains(Components::X87) {
        changed.extend([X87_CONTROL, X87_STATUS, X87_TAGS]);
    }
    load(cx.regs_mut(&changed), &image, requested, present);
    Ok(())
}
