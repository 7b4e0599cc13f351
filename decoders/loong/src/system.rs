//! System calls, breakpoints, the stable counter and the CPU's configuration.

use isasim_core::{Builder, Extension, Features, Fields, Trap, Width, row};

use crate::features::configuration_word;
use crate::shapes::{RD_RJ, rd, rj};

#[rustfmt::skip]
pub const MISCELLANEOUS: Extension = Extension { name: "base", needs: Features::empty(), rows: &[
    row("syscall", "00000000001010110 code:15", "{u code}", |b, _| b.trap(Trap::Syscall)),
    row("break",   "00000000001010100 code:15", "{u code}", |b, i| b.trap(Trap::Breakpoint { code: i.u("code") })),

    row("rdtimel.w", "0000000000000000011000 rj:5 rd:5", RD_RJ, |b, i| read_time(b, i, 0, Width::S32)),
    row("rdtimeh.w", "0000000000000000011001 rj:5 rd:5", RD_RJ, |b, i| read_time(b, i, 32, Width::S32)),
    row("rdtime.d",  "0000000000000000011010 rj:5 rd:5", RD_RJ, |b, i| read_time(b, i, 0, Width::W64)),
    row("cpucfg",    "0000000000000000011011 rj:5 rd:5", RD_RJ, read_configuration),
]};

/// `rj` takes the counter's ID, which is zero.
fn read_time(b: &mut Builder, i: Fields, lsb: u32, width: Width) {
    let (time, id) = (rd(i), rj(i));
    b.helper(move |cx| {
        cx.set(id, 0);
        cx.set(time, width.extend(cx.ticks() >> lsb));
        Ok(())
    });
    b.note(move |cx| [time, id].into_iter().for_each(|reg| cx.undefined(reg, u64::MAX)));
}

fn read_configuration(b: &mut Builder, i: Fields) {
    let (dst, number) = (rd(i), rj(i));
    b.helper(move |cx| {
        cx.set(dst, Width::S32.extend(configuration_word(cx.cpu().features(), cx.get(number)).into()));
        Ok(())
    });
}
