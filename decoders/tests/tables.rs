//! What must hold of every front end's tables and descriptions. `ISASIM_PORTS=a,b` narrows the ports.

use std::collections::BTreeSet;

use isasim_core::{Builder, Cpu, FieldSpan};

fn cpus() -> Vec<Cpu> {
    let wanted = std::env::var("ISASIM_PORTS").ok();
    let ports = isasim_decoders::ports()
        .filter(|port| wanted.as_ref().is_none_or(|list| list.split(',').any(|name| name == port.name())));
    let cpus: Vec<_> = ports.map(|port| isasim_decoders::cpu(port, "max").unwrap()).collect();
    assert!(!cpus.is_empty());
    cpus
}

#[test]
fn every_form_can_be_reached_printed_and_lowered_precisely() {
    let mut problems = BTreeSet::new();
    for cpu in cpus() {
        let (decoder, mut rng, mut builder) = (cpu.isa().decoder, fastrand::Rng::with_seed(1), Builder::observed(cpu));
        for form in 0..decoder.form_count() {
            let name = format!("{} {} (form {form})", cpu.port(), decoder.form_name(form));
            let encodings: Vec<_> = (0..4000).filter_map(|_| decoder.generate(cpu, form, &mut rng)).take(12).collect();
            if encodings.is_empty() {
                problems.insert(format!("{name}: no encoding decodes to it"));
            }
            for bytes in encodings {
                let insn = cpu.decode(0x10000, &bytes).unwrap();
                assert_eq!((insn.form, insn.bytes()), (form, &bytes[..]), "{name}");
                assert!(!cpu.text(&insn).is_empty(), "{name}");
                let widths = decoder.fields(cpu, &insn).into_iter().map(|FieldSpan { width, .. }| width as usize);
                assert_eq!(widths.sum::<usize>(), 8 * bytes.len(), "{name}");
                if !builder.lower(&insn).is_restartable() {
                    problems.insert(format!("{name}: it writes a register before it may fault"));
                }
            }
        }
    }
    assert!(problems.is_empty(), "{problems:#?}");
}

#[test]
fn random_bytes_never_panic_a_front_end() {
    for cpu in cpus() {
        let (mut rng, mut builder) = (fastrand::Rng::with_seed(2), Builder::new(cpu));
        let mut decoded = 0;
        for _ in 0..20_000 {
            if let Ok(insn) = cpu.decode(0x10000, &rng.u128(..).to_le_bytes()[..rng.usize(..=15)]) {
                assert!(!cpu.text(&insn).is_empty());
                builder.lower(&insn);
                decoded += 1;
            }
        }
        assert!(decoded > 100, "{cpu:?} decoded only {decoded}");
    }
}

#[test]
fn the_abi_names_registers_that_exist() {
    for cpu in cpus() {
        let (abi, c, go) = (cpu.abi(), cpu.abi().c, cpu.abi().go);
        let lists = [
            c.integer_args,
            c.float_args,
            c.integer_results,
            c.preserved,
            go.integer_args,
            go.float_args,
            go.zeroed,
            go.preserved,
        ];
        let optional = [abi.link, abi.frame_pointer, c.entry_address, c.global_pointer, go.static_base];
        let single = [abi.stack_pointer, abi.thread_pointer, c.float_result, go.g, go.closure];
        for name in lists.concat().into_iter().chain(optional.into_iter().flatten()).chain(single) {
            assert!(cpu.register(name).is_some(), "{cpu:?} has no {name}");
        }
    }
}

#[test]
fn a_cpu_spec_adds_and_removes_features_with_their_kin() {
    let cpu = |spec| isasim_decoders::cpu(isasim_core::Port::Riscv64, spec);
    let changed = cpu("RVA20U64, +zbb, -f").unwrap();
    assert_eq!(["zbb", "zba", "f", "d"].map(|name| changed.has(name)), [true, false, false, false]);
    assert!(cpu("-f,+d").unwrap().has("f"));
    assert!(cpu("z13").unwrap_err().to_string().contains("rva20u64"));
    assert!(cpu("max,+avx").unwrap_err().to_string().contains("no feature \"avx\""));
}
