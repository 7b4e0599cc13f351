//! `isasim isas`: the ports, and what each of them has.

use std::process::ExitCode;

use isasim_core::{Cpu, Endian, Features, Port, Support};
use serde_json::{Value, json};

use crate::output::{Status, finish, refuse, table};

/// List the ports, or one port's CPU models, features and instructions
#[derive(clap::Args)]
#[command(after_help = "Example:\n  isasim isas riscv64")]
pub struct Args {
    port: Option<Port>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

/// An instruction, with all its encodings that need the same.
struct Instruction {
    name: String,
    extension: &'static str,
    features: Vec<&'static str>,
    support: Support,
}

fn feature_names(cpu: Cpu, set: Features) -> Vec<&'static str> {
    cpu.describe(set).map(|feature| feature.names[0]).collect()
}

fn instructions(cpu: Cpu) -> Vec<Instruction> {
    let (decoder, mut seen) = (cpu.isa().decoder, std::collections::HashSet::new());
    let describe = |index| {
        let (form, name) = (decoder.form(index), decoder.form_name(index));
        let is_new = cpu.possible_features().contains(form.needs)
            && seen.insert((name.clone(), form.needs.bits(), form.support as u8));
        is_new.then(|| Instruction {
            name,
            extension: form.extension,
            features: feature_names(cpu, form.needs),
            support: form.support,
        })
    };
    (0..decoder.form_count()).filter_map(describe).collect()
}

fn support_name(support: Support) -> &'static str {
    match support {
        Support::Implemented => "implemented",
        Support::Privileged => "privileged",
        Support::Unimplemented => "unimplemented",
    }
}

fn byte_order(cpu: Cpu) -> &'static str {
    if cpu.port().endian() == Endian::Big { "big" } else { "little" }
}

fn model_names(cpu: Cpu) -> Vec<&'static str> {
    (cpu.isa().models)(cpu.port()).iter().map(|model| model.names[0]).collect()
}

fn implemented(cpu: Cpu) -> usize {
    instructions(cpu).iter().filter(|instruction| instruction.support == Support::Implemented).count()
}

fn summary(cpu: Cpu) -> Value {
    let (port, features) = (cpu.port(), feature_names(cpu, cpu.possible_features()));
    json!({
        "port": port.name(), "bits": 8 * port.word_size(), "endian": byte_order(cpu),
        "implemented": implemented(cpu), "models": model_names(cpu), "features": features,
    })
}

fn overview(cpus: &[Cpu]) -> String {
    let row = |cpu: &Cpu| {
        let (port, bits) = (cpu.port().to_string(), (8 * cpu.port().word_size()).to_string());
        vec![port, bits, byte_order(*cpu).into(), implemented(*cpu).to_string(), model_names(*cpu).join(" ")]
    };
    let heading = ["port", "bits", "endian", "instructions", "CPU models"].map(String::from).to_vec();
    table(&std::iter::once(heading).chain(cpus.iter().map(row)).collect::<Vec<_>>())
}

fn details(cpu: Cpu) -> String {
    let section = |heading: &[&str], rows: &mut dyn Iterator<Item = Vec<String>>| {
        table(&std::iter::once(heading.iter().map(|name| name.to_string()).collect()).chain(rows).collect::<Vec<_>>())
    };
    let features_of = |model| {
        isasim_decoders::cpu(cpu.port(), model).map(|model| feature_names(model, model.features())).unwrap_or_default()
    };
    let models = &mut model_names(cpu).into_iter().map(|name| vec![name.into(), features_of(name).join(" ")]);
    let features = &mut cpu
        .describe(cpu.possible_features())
        .map(|feature| vec![feature.names[0].into(), feature.description.into()]);
    let instructions = &mut instructions(cpu).into_iter().map(|Instruction { name, extension, features, support }| {
        let note = if support == Support::Implemented { "" } else { support_name(support) };
        vec![name, extension.into(), features.join(" "), note.into()]
    });
    [
        section(&["model", "features"], models),
        section(&["feature", "meaning"], features),
        section(&["instruction", "extension", "needs"], instructions),
    ]
    .join("\n")
}

fn details_json(cpu: Cpu) -> Value {
    let entry = |Instruction { name, extension, features, support }| json!({"name": name, "extension": extension, "features": features, "support": support_name(support)});
    let mut object = summary(cpu);
    object["instructions"] = instructions(cpu).into_iter().map(entry).collect();
    object
}

pub fn execute(args: Args) -> ExitCode {
    let ports: Vec<_> = args.port.map_or_else(|| isasim_decoders::ports().collect(), |port| vec![port]);
    let cpus = match ports.into_iter().map(|port| isasim_decoders::cpu(port, "max")).collect::<Result<Vec<_>, _>>() {
        Ok(cpus) => cpus,
        Err(error) => return refuse(error),
    };
    let text = match (args.port, args.json) {
        (None, false) => overview(&cpus),
        (None, true) => json!({"ports": cpus.into_iter().map(summary).collect::<Vec<_>>()}).to_string(),
        (Some(_), false) => details(cpus[0]),
        (Some(_), true) => details_json(cpus[0]).to_string(),
    };
    finish(&text, Status::Well)
}
