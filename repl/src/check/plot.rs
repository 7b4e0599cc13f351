//! Instructions against length, as SVG with logarithmic axes.

use std::fmt::Write;

use super::html::escape;

const WIDTH: f64 = 640.0;
const HEIGHT: f64 = 300.0;
const LEFT: f64 = 52.0;
const RIGHT: f64 = 16.0;
const TOP: f64 = 12.0;
const BOTTOM: f64 = 42.0;

/// Told apart with the common kinds of colour blindness too. Further lines repeat them, dashed.
const COLOURS: [&str; 6] = ["#0072b2", "#e69f00", "#009e73", "#d55e00", "#56b4e9", "#cc79a7"];

/// A line's name and its points.
pub type Series<'a> = (String, &'a [(u64, u64)]);

/// A round number, with a letter for each `thousand`.
fn label(value: u64, thousand: u64, letters: [&str; 4]) -> String {
    let order = value.ilog(thousand).min(3);
    format!("{}{}", value / thousand.pow(order), letters[order as usize])
}

fn stroke(index: usize) -> String {
    let dashes = ["", "6 3", "2 3"][index / COLOURS.len() % 3];
    format!(r#"fill="none" stroke="{}" stroke-width="1.6" stroke-dasharray="{dashes}""#, COLOURS[index % COLOURS.len()])
}

/// The plot with its legend, unless there is no line to draw.
pub fn plot(series: &[Series<'_>]) -> Option<String> {
    let points = || series.iter().flat_map(|(_, points)| points.iter()).filter(|(length, _)| *length > 0);
    let (longest, most) =
        (points().map(|point| point.0).max().filter(|length| *length > 1)?, points().map(|point| point.1).max()?);
    let decades = most.max(1).ilog10() + 1;
    let x = |length: u64| LEFT + (WIDTH - LEFT - RIGHT) * (length as f64).log(longest as f64);
    let y = |count: u64| HEIGHT - BOTTOM - (HEIGHT - TOP - BOTTOM) * (count.max(1) as f64).log10() / f64::from(decades);
    let (floor, edge) = (HEIGHT - BOTTOM, WIDTH - RIGHT);

    let mut svg =
        format!(r#"<svg viewBox="0 0 {WIDTH} {HEIGHT}" role="img" aria-label="instructions against length">"#);
    for count in (0..=decades).filter_map(|decade| 10u64.checked_pow(decade)) {
        let (y, text) = (y(count), label(count, 1000, ["", "k", "M", "G"]));
        let _ = write!(svg, r#"<path class="grid" d="M{LEFT} {y:.1}H{edge}"/>"#);
        let _ = write!(svg, r#"<text x="{}" y="{:.1}" text-anchor="end">{text}</text>"#, LEFT - 6.0, y + 4.0);
    }
    for length in (0..=longest.ilog2()).step_by(1 + longest.ilog2() as usize / 10).map(|exponent| 1 << exponent) {
        let (x, text) = (x(length), label(length, 1024, ["", " Ki", " Mi", " Gi"]));
        let _ = write!(svg, r#"<path class="grid" d="M{x:.1} {TOP}V{floor}"/>"#);
        let _ = write!(svg, r#"<text x="{x:.1}" y="{}" text-anchor="middle">{text}</text>"#, floor + 16.0);
    }
    let _ = write!(svg, r#"<text x="{}" y="{}" text-anchor="middle">length</text>"#, (LEFT + edge) / 2.0, HEIGHT - 6.0);
    let _ = write!(
        svg,
        r#"<text transform="translate(11 {}) rotate(-90)" text-anchor="middle">instructions</text>"#,
        floor / 2.0
    );
    let mut legend = String::new();
    for (index, (name, points)) in series.iter().enumerate() {
        let line: String = points
            .iter()
            .filter(|point| point.0 > 0)
            .map(|point| format!("{:.1},{:.1} ", x(point.0), y(point.1)))
            .collect();
        let (name, stroke) = (escape(name), stroke(index));
        let _ = write!(svg, r#"<polyline {stroke} points="{line}"><title>{name}</title></polyline>"#);
        let _ = write!(legend, r#"<li><svg width="24" height="8"><path {stroke} d="M0 4H24"/></svg> {name}</li>"#);
    }
    Some(format!("<figure>{svg}</svg><ul>{legend}</ul></figure>\n"))
}
