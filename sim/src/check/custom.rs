//! The cases of a contract file.

use isasim_core::Port;

use super::binding::{Binding, Grain};
use super::case::{Case, Place};
use super::file::{Custom, Operand, Variable};
use super::sweep::places;
use super::trial::{Stop, Trial};
use crate::argument::MAX_BUFFER;
use crate::{Error, Recipe, Type};

/// The instructions that a sweep shares among its points. Each gets its first few cases whatever they cost.
const BUDGET: u64 = 60_000_000;
const FIRST_FEW: usize = 4;
/// How many times a range is drawn from in all.
const DRAWS: u64 = 20_000;

/// The values of the variables at point number `index`. The last variable changes fastest.
fn point(variables: &[Variable], mut index: u64) -> Vec<i64> {
    let mut values = vec![0; variables.len()];
    for (value, variable) in values.iter_mut().zip(variables).rev() {
        let counts = variable.values.iter().map(|(range, step)| range.end().abs_diff(*range.start()) / step + 1);
        let total: u64 = counts.clone().sum();
        let mut rest = index % total;
        index /= total;
        for ((range, step), count) in variable.values.iter().zip(counts) {
            if rest < count {
                *value = range.start().wrapping_add_unsigned(rest * step);
                break;
            }
            rest -= count;
        }
    }
    values
}

fn float_bits(value: f64, ty: Type) -> u64 {
    if ty == Type::F32 { (value as f32).to_bits().into() } else { value.to_bits() }
}

/// A number of a range: its ends and the smallest numbers first, and then spread evenly or by magnitude.
fn draw(low: f64, high: f64, round: usize, random: &mut fastrand::Rng) -> f64 {
    if low == high || low.is_nan() {
        return low;
    }
    let special = [low, high, 0.0, -0.0, 1.0, -1.0, f64::MIN_POSITIVE, 5e-324, f32::MIN_POSITIVE.into(), 0.5];
    let (least, most, share) = (low.max(f64::MIN), high.min(f64::MAX), random.f64());
    let even = least * (1.0 - share) + most * share;
    let value = match special.get(round) {
        Some(value) => *value,
        None if round.is_multiple_of(4) => even * 0.5f64.powi(random.i32(0..64)),
        None if round % 16 == 1 => f64::from_bits(random.u64(..)),
        None => even,
    };
    if (low..=high).contains(&value) { value } else { even.clamp(low, high) }
}

struct Maker<'a> {
    contract: &'a Custom,
    binding: Binding,
    port: Port,
    random: fastrand::Rng,
}

impl Maker<'_> {
    fn content(&mut self, element: Option<Type>, len: u64, round: usize) -> Recipe {
        match (element, round % 8) {
            (Some(ty), _) if ty.is_float() => {
                let mut bytes = vec![0; len as usize];
                for element in bytes.chunks_mut(ty.size(self.port)) {
                    self.port.endian().write(element, float_bits(200.0 * self.random.f64() - 100.0, ty));
                }
                Recipe::of_bytes(bytes)
            }
            (Some(Type::Bool), _) => Recipe { and: 1, ..Recipe::without(0, len, self.random.u64(..1000)) },
            // These make and break the longest chains of carries.
            (_, 6) => Recipe::filled([0, 0xff, 0xff][self.random.usize(..3)], len),
            _ => Recipe::without(self.random.u8(..), len, self.random.u64(..1000)),
        }
    }

    fn case(&mut self, variables: &[i64], places: [Place; 2], round: usize) -> Result<Case, String> {
        let (mut buffers, mut numbers) = (Vec::new(), Vec::new());
        for (index, operand) in self.contract.arguments.iter().enumerate() {
            let (about, ty) =
                (|why| format!("arg{index} {why}"), self.binding.number_types.get(numbers.len()).copied());
            match *operand {
                Operand::Buffer { writable, element, ref count, .. } => {
                    let (Grain { unit, alignment }, count) =
                        (self.binding.grains[buffers.len()], count.value(variables).map_err(about)?);
                    let len = u64::try_from(count)
                        .ok()
                        .and_then(|count| count.checked_mul(unit))
                        .filter(|len| *len <= MAX_BUFFER);
                    let len = len.ok_or_else(|| {
                        format!("arg{index} has the length {count}, where a buffer has 0 to 2^30 bytes")
                    })?;
                    let place = match places[buffers.len() % 2] {
                        // Further buffers turn at a pace of their own.
                        Place::Inside(offset) => Place::Inside((offset + (round * (buffers.len() / 2)) as u64) % 256),
                        place => place,
                    };
                    let at = place.at(len) / alignment * alignment;
                    buffers.push((
                        Recipe { at, around: self.random.u8(..), ..self.content(element, len, round) },
                        writable,
                    ));
                }
                Operand::Integer(_, ref expression) => {
                    let value = expression.value(variables).map_err(about)?;
                    numbers.push(ty.filter(|ty| ty.is_float()).map_or(value as u64, |ty| float_bits(value as f64, ty)));
                }
                Operand::Range { low, high, is_open, .. } => {
                    let high = match ty {
                        _ if !is_open => high,
                        Some(Type::F32) => f64::from((high as f32).next_down()).max(low),
                        _ => high.next_down(),
                    };
                    // Two ranges would else meet only at their like ends.
                    let turn = if round < 100 { round / [1, 10][numbers.len() % 2] % 10 } else { round };
                    let value = draw(low, high, turn, &mut self.random);
                    numbers.push(
                        ty.filter(|ty| ty.is_float()).map_or(value.floor() as i128 as u64, |ty| float_bits(value, ty)),
                    );
                }
            }
        }
        let length = variables.iter().fold(0u64, |sum, value| sum.saturating_add(value.unsigned_abs()));
        Ok(Case { numbers, variables: variables.into(), typical: round == 0, ..Case::new(length, buffers) })
    }
}

/// Names a point, as in `m = 2, n = 13`.
pub(super) fn name_point(contract: &Custom, values: &[i64]) -> String {
    let pairs = contract.variables.iter().zip(values).map(|(variable, value)| format!("{} = {value}", variable.name));
    pairs.collect::<Vec<_>>().join(", ")
}

/// The contract's size has been checked.
pub(super) fn run(trial: &mut Trial<'_>, contract: &Custom, is_quick: bool) -> Result<(), Stop> {
    let (binding, port) = (trial.bench.kernel.bindings[0].clone(), trial.bench.guest().port());
    let (points, buffers) = (contract.points() as u64, binding.grains.len());
    let mut maker = Maker { contract, binding, port, random: fastrand::Rng::with_seed(0) };
    let draws =
        contract.arguments.iter().any(|operand| matches!(operand, Operand::Range { low, high, .. } if low < high));
    let budget = BUDGET / points / if is_quick { 30 } else { 1 };
    for index in 0..points {
        let (variables, end) = (point(&contract.variables, index), trial.spent + budget);
        let places: Vec<_> = places(buffers, index).collect();
        let rounds = if draws { places.len().max(FIRST_FEW).max((DRAWS / points) as usize) } else { places.len() };
        for (round, places) in places.into_iter().cycle().take(rounds).enumerate() {
            if round >= FIRST_FEW && trial.spent > end {
                break;
            }
            let case = maker.case(&variables, places, round).map_err(|why| {
                let (name, point) = (trial.bench.kernel.contract.name(), name_point(contract, &variables));
                Error::Input(if point.is_empty() {
                    format!("{name}: {why}")
                } else {
                    format!("{name}: at {point}, {why}")
                })
            })?;
            trial.run(&case)?;
        }
    }
    Ok(())
}
