//! Times isasim beside qemu-user on the same guests, in one run, and prints Markdown tables.

mod kernels;
mod sample;

use std::path::Path;

use clap::Parser;
use isasim_core::Port;
use isasim_tests::{build, build_go, go, isasim, ports, qemu, succeed};
use sample::{Sample, quickest, sample};

/// Times isasim beside qemu-user. ISASIM_PORTS=a,b narrows the ports.
#[derive(Parser)]
struct Args {
    /// How much work each workload does
    #[arg(long, default_value_t = 1)]
    scale: u32,
    /// The engines to time; `strict` is the default one under `--strict`
    #[arg(long, value_delimiter = ',', default_value = "auto,interp")]
    engines: Vec<String>,
    /// The workloads to time
    #[arg(long, value_delimiter = ',', default_value = "memmove,sort,heap,sha256,flate,float,bigint,text")]
    workloads: Vec<String>,
    /// Time `go test -short` of these packages instead of the workloads
    #[arg(long, value_delimiter = ',')]
    packages: Vec<String>,
    /// Time isasim beside unicorn on the demo kernels instead
    #[arg(long)]
    kernels: bool,
    /// Time isasim alone at the scale and at this many times that instead
    #[arg(long, value_name = "FACTOR")]
    growth: Option<u32>,
    /// Take the quickest of this many runs
    #[arg(long, default_value_t = 1)]
    runs: u32,
}

/// How many times the empty workload runs, to time start-up.
const START_RUNS: u32 = 20;

/// The quickest run under qemu, then under each engine. They take turns, and must print the same.
fn race(port: Port, engines: &[String], runs: u32, guest: &Path, folder: &Path, arguments: &[&str]) -> Vec<Sample> {
    let under_isasim = |engine: &String| {
        let mut command = isasim();
        command.arg("run").arg(if engine == "strict" { "--strict".into() } else { format!("--engine={engine}") });
        command
    };
    let mut commands: Vec<_> = std::iter::once(qemu(port)).chain(engines.iter().map(under_isasim)).collect();
    for command in &mut commands {
        // isasim shows its guest one CPU.
        command.arg(guest).args(arguments).current_dir(folder).env("GOMAXPROCS", "1");
    }
    let best = quickest(&mut commands, runs);
    assert!(best.iter().all(|sample| sample.output == best[0].output), "{guest:?} {arguments:?}: the outputs differ");
    best
}

fn geometric_mean(values: impl ExactSizeIterator<Item = f64>) -> f64 {
    let count = values.len() as f64;
    (values.map(f64::ln).sum::<f64>() / count).exp()
}

fn print_row(cells: impl IntoIterator<Item = String>) {
    println!("| {} |", cells.into_iter().collect::<Vec<_>>().join(" | "));
}

fn print_heading(names: &[&[&str]]) {
    print_row(names.concat().into_iter().map(String::from));
    print_row(names.concat().into_iter().map(|_| "---".into()));
}

fn time_port(args: &Args, port: Port) {
    let workload = |name: &String| {
        let guest = build_go(port, "workloads");
        race(port, &args.engines, args.runs, &guest, Path::new("."), &[name, &args.scale.to_string()])
    };
    let package = |name: &String| {
        let guest = build(&format!("{}.test-{port}", name.replace('/', "-")), go(port).args(["test", "-c", name]));
        let folder = succeed(go(port).args(["list", "-f", "{{.Dir}}", name]));
        race(port, &args.engines, args.runs, &guest, Path::new(folder.trim()), &["-test.short"])
    };
    let races: Vec<_> = if args.packages.is_empty() {
        args.workloads.iter().map(workload).collect()
    } else {
        args.packages.iter().map(package).collect()
    };
    for (index, engine) in args.engines.iter().enumerate() {
        let ratios = |of: fn(&Sample) -> f64| races.iter().map(move |race| of(&race[0]) / of(&race[index + 1]));
        let means = [geometric_mean(ratios(|sample| sample.wall)), geometric_mean(ratios(|sample| sample.cpu))];
        let memory = ratios(|sample| sample.resident_mib).map(f64::recip).fold(0.0, f64::max);
        let figures = ratios(|sample| sample.wall).chain(means).chain([memory]).map(|ratio| format!("{ratio:.2}"));
        print_row([port.to_string(), engine.clone()].into_iter().chain(figures));
    }
}

fn time_growth(args: &Args, factor: u32) {
    println!("Time at scale {} over {factor} times that at scale {}.\n", factor * args.scale, args.scale);
    print_heading(&[&["port"], &args.workloads.iter().map(String::as_str).collect::<Vec<_>>(), &["peak MiB"]]);
    for port in ports() {
        let guest = build_go(port, "workloads");
        let at = |name, scale: u32| sample(isasim().arg("run").arg(&guest).arg(name).arg(scale.to_string()));
        let pairs: Vec<_> = args.workloads.iter().map(|name| [1, factor].map(|by| at(name, by * args.scale))).collect();
        let ratios = pairs.iter().map(|[small, large]| format!("{:.2}", large.wall / small.wall / f64::from(factor)));
        let peak = pairs.iter().map(|[_, large]| large.resident_mib).fold(0.0, f64::max);
        print_row(std::iter::once(port.to_string()).chain(ratios).chain([format!("{peak:.0}")]));
    }
}

fn main() {
    let args = Args::parse();
    match args.growth {
        Some(factor) => time_growth(&args, factor),
        None if args.kernels => kernels::time(args.scale, args.runs),
        None => time_beside_qemu(&args),
    }
}

fn time_beside_qemu(args: &Args) {
    let names: Vec<_> =
        if args.packages.is_empty() { &args.workloads } else { &args.packages }.iter().map(String::as_str).collect();
    println!(
        "Speed as a multiple of qemu's (its time over isasim's), and the worst peak memory as a multiple of qemu's.\n"
    );
    print_heading(&[&["port", "engine"], &names, &["mean, wall", "mean, CPU", "memory"]]);
    ports().into_iter().for_each(|port| time_port(args, port));
    if args.packages.is_empty() {
        println!("\nA Go program that only starts, prints and ends.\n");
        print_heading(&[&["port", "qemu, ms", "isasim, ms", "qemu, MiB", "isasim, MiB"]]);
        for port in ports() {
            let race =
                race(port, &["auto".into()], START_RUNS, &build_go(port, "workloads"), Path::new("."), &["start"]);
            let figures =
                race.iter().map(|sample| 1e3 * sample.wall).chain(race.iter().map(|sample| sample.resident_mib));
            print_row(std::iter::once(port.to_string()).chain(figures.map(|figure| format!("{figure:.1}"))));
        }
    }
}
