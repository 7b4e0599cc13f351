//! Integer expressions over a sweep's variables. Nothing here recurses, so no nesting can overflow the stack.

use crate::argument::integer;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Term {
    Constant(i128),
    Variable(usize),
    Negate,
    /// One of `+ - * / %`.
    Binary(char),
    Open,
}

impl Term {
    fn precedence(self) -> u8 {
        match self {
            Self::Negate => 3,
            Self::Binary('+' | '-') => 1,
            Self::Binary(_) => 2,
            _ => 0,
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Expression {
    /// In postfix order.
    terms: Vec<Term>,
    /// How deep its parentheses go.
    pub nesting: usize,
}

impl Expression {
    /// `text` is in lower case, as the names of the variables are.
    pub fn parse(text: &str, variables: &[&str]) -> Result<Self, String> {
        let (mut terms, mut waiting, mut depth, mut nesting) = (Vec::new(), Vec::new(), 0usize, 0);
        let (mut rest, mut wants_value) = (text.trim_start(), true);
        while let Some(first) = rest.chars().next() {
            let word = rest.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(rest.len());
            let token = &rest[..word.max(first.len_utf8())];
            let mut flush = |precedence| {
                terms.extend(std::iter::from_fn(|| waiting.pop_if(|term: &mut Term| term.precedence() >= precedence)))
            };
            match (first, wants_value) {
                ('(', true) => {
                    waiting.push(Term::Open);
                    depth += 1;
                    nesting = nesting.max(depth);
                }
                (')', false) => {
                    flush(1);
                    waiting.pop().ok_or("a ) has no (")?;
                    depth -= 1;
                }
                ('+', true) => {}
                ('-', true) => waiting.push(Term::Negate),
                ('+' | '-' | '*' | '/' | '%', false) => {
                    flush(Term::Binary(first).precedence());
                    waiting.push(Term::Binary(first));
                    wants_value = true;
                }
                (_, true) if word > 0 => {
                    let variable = || variables.iter().position(|name| *name == token).map(Term::Variable);
                    terms.push(integer(token).map(Term::Constant).or_else(variable).ok_or_else(
                        || match variables {
                            [] => format!("{token:?} is no number, and the sweep has no variables"),
                            _ => format!("{token:?} is no number or variable; the sweep has {}", variables.join(", ")),
                        },
                    )?);
                    wants_value = false;
                }
                (_, true) => return Err(format!("a number or variable must stand where {token:?} does")),
                (_, false) => return Err(format!("one of + - * / % must stand where {token:?} does")),
            }
            rest = rest[token.len()..].trim_start();
        }
        match (wants_value, depth) {
            (true, _) => Err("a number or variable is missing at its end".into()),
            (_, 1..) => Err("a ( has no )".into()),
            _ => Ok(Self { terms: terms.into_iter().chain(waiting.into_iter().rev()).collect(), nesting }),
        }
    }

    pub fn value(&self, variables: &[i64]) -> Result<i128, &'static str> {
        let mut values: Vec<i128> = Vec::new();
        for term in &self.terms {
            let mut pop = || values.pop().expect("parsing gave each operator its operands");
            let value = match *term {
                Term::Constant(value) => Some(value),
                Term::Variable(index) => Some(variables[index].into()),
                Term::Negate | Term::Open => pop().checked_neg(),
                Term::Binary(operator) => match (operator, pop(), pop()) {
                    ('+', right, left) => left.checked_add(right),
                    ('-', right, left) => left.checked_sub(right),
                    ('*', right, left) => left.checked_mul(right),
                    (_, 0, _) => return Err("divides by zero"),
                    ('/', right, left) => left.checked_div(right),
                    (_, right, left) => left.checked_rem(right),
                },
            };
            values.push(value.ok_or("overflows")?);
        }
        Ok(values[0])
    }
}

#[cfg(test)]
mod tests {
    use super::Expression;

    fn value(text: &str) -> Result<i128, String> {
        Ok(Expression::parse(text, &["n", "m"])?.value(&[7, 2])?)
    }

    #[test]
    fn follows_the_rules_of_arithmetic() {
        let cases = [("n+12", 19), ("1 + n*m", 15), ("(n + 15)/16*16", 16), ("n-m-1", 4), ("-n * -m", 14), ("n%m", 1)];
        for (text, expected) in cases {
            assert_eq!(value(text), Ok(expected), "{text}");
        }
        assert_eq!(value(&format!("{}n{}", "(-".repeat(100_000), ")".repeat(100_000))), Ok(7));
    }

    #[test]
    fn refuses_what_has_no_value() {
        let huge = "0xffffffffffffffff*0xffffffffffffffff*2";
        for text in ["", "n+", "(n", "n)", "()", "n m", "k", "n/(m-2)", "1.5", "n^2", "é", huge] {
            assert!(value(text).is_err(), "{text}");
        }
    }
}
