//! Robust least squares with a Gaussian prior on every unknown, by Gauss-Newton steps.
//!
//! Solvers in crates take neither priors nor a robust loss, and want the Jacobian dense, where ours
//! is mostly zeros.

/// Residuals beyond this many standard deviations count in proportion (pseudo-Huber loss).
const ROBUST_FROM: f64 = 1.5;
const MAX_STEPS: usize = 40;
/// The search ends when a step lowers the cost, which is in units of variance, by less.
const SETTLED: f64 = 0.02;
/// How often the outliers' weights are worked out again on one Jacobian, which costs far more.
const REWEIGHTINGS: usize = 3;
const SMALLEST_STEP: f64 = 0.01;

/// One residual, in standard deviations.
pub struct Residual {
    pub value: f64,
    pub weight: f64,
    /// Its derivatives that are not zero, by unknown in rising order.
    pub slopes: Vec<(usize, f64)>,
}

/// The priors' means and standard deviations.
pub struct Priors<'a> {
    pub means: &'a [f64],
    pub spreads: &'a [f64],
}

/// `residuals` gives slopes only when its second argument asks for them.
pub fn minimise(
    start: &[f64],
    priors: &Priors,
    residuals: impl Fn(&[f64], bool) -> Vec<Residual>,
) -> Vec<f64> {
    let mut point = start.to_vec();
    for _ in 0..MAX_STEPS {
        let linearised = residuals(&point, true);
        let before = cost(&point, priors, &linearised);
        let mut step = vec![0.0; point.len()];
        for _ in 0..REWEIGHTINGS {
            step = weighted_step(&point, &step, priors, &linearised);
        }
        let Some((after, moved)) = shortened(&point, &step, before, |moved| {
            cost(moved, priors, &residuals(moved, false))
        }) else {
            break;
        };
        point = moved;
        if before - after < SETTLED {
            break;
        }
    }
    point
}

/// Halves `step` until it leads below the cost `before`, and gives that cost with its point.
fn shortened(
    point: &[f64],
    step: &[f64],
    before: f64,
    cost_at: impl Fn(&[f64]) -> f64,
) -> Option<(f64, Vec<f64>)> {
    let mut length = 1.0;
    while length > SMALLEST_STEP {
        let moved: Vec<f64> = point
            .iter()
            .zip(step)
            .map(|(at, step)| at + length * step)
            .collect();
        let after = cost_at(&moved);
        if after < before {
            return Some((after, moved));
        }
        length /= 2.0;
    }
    None
}

fn softening(value: f64) -> f64 {
    (value / ROBUST_FROM).hypot(1.0)
}

fn cost(point: &[f64], priors: &Priors, residuals: &[Residual]) -> f64 {
    let misfit: f64 = residuals
        .iter()
        .map(|residual| residual.weight * (softening(residual.value) - 1.0))
        .sum();
    let surprise = point
        .iter()
        .zip(priors.means)
        .zip(priors.spreads)
        .map(|((at, mean), spread)| ((at - mean) / spread).powi(2));
    2.0 * ROBUST_FROM * ROBUST_FROM * misfit + surprise.sum::<f64>()
}

/// The best step for the linearised residuals, weighted by what they would be after `previous`.
fn weighted_step(
    point: &[f64],
    previous: &[f64],
    priors: &Priors,
    residuals: &[Residual],
) -> Vec<f64> {
    let mut matrix: Vec<Vec<f64>> = (0..point.len()).map(|row| vec![0.0; row + 1]).collect();
    let mut right = vec![0.0; point.len()];
    for (index, (mean, spread)) in priors.means.iter().zip(priors.spreads).enumerate() {
        matrix[index][index] = spread.powi(-2);
        right[index] = (mean - point[index]) * spread.powi(-2);
    }
    for Residual {
        value,
        weight,
        slopes,
    } in residuals
    {
        let expected = value
            + slopes
                .iter()
                .map(|&(index, slope)| slope * previous[index])
                .sum::<f64>();
        let weight = weight / softening(expected);
        for (position, &(row, slope)) in slopes.iter().enumerate() {
            right[row] -= weight * slope * value;
            let row = matrix[row].as_mut_slice();
            for &(column, other) in &slopes[..=position] {
                row[column] += weight * slope * other;
            }
        }
    }
    solve(matrix, right)
}

fn dot(one: &[f64], other: &[f64]) -> f64 {
    one.iter().zip(other).map(|(one, other)| one * other).sum()
}

/// Solves a positive definite system, given by its lower triangle, by Cholesky's method.
fn solve(mut lower: Vec<Vec<f64>>, mut right: Vec<f64>) -> Vec<f64> {
    for row in 0..right.len() {
        for column in 0..=row {
            let rest = lower[row][column] - dot(&lower[row][..column], &lower[column][..column]);
            lower[row][column] = if column == row {
                rest.sqrt()
            } else {
                rest / lower[column][column]
            };
        }
        right[row] = (right[row] - dot(&lower[row][..row], &right[..row])) / lower[row][row];
    }
    for row in (0..right.len()).rev() {
        let later: f64 = (row + 1..right.len())
            .map(|other| lower[other][row] * right[other])
            .sum();
        right[row] = (right[row] - later) / lower[row][row];
    }
    right
}

#[cfg(test)]
mod tests {
    use super::*;

    fn distances(points: &[(f64, f64)], line: &[f64]) -> Vec<Residual> {
        let residuals = points.iter().map(|&(x, y)| Residual {
            value: (line[0] + line[1] * x - y) * 100.0,
            weight: 1.0,
            slopes: vec![(0, 100.0), (1, 100.0 * x)],
        });
        residuals.collect()
    }

    #[test]
    fn a_line_is_found_in_spite_of_an_outlier() {
        let mut points: Vec<(f64, f64)> =
            (0..20).map(f64::from).map(|x| (x, 3.0 + 0.5 * x)).collect();
        points[7].1 += 100.0;
        let priors = Priors {
            means: &[0.0, 0.0],
            spreads: &[100.0, 100.0],
        };
        let line = minimise(&[0.0, 0.0], &priors, |line, _| distances(&points, line));
        assert!(
            (line[0] - 3.0).abs() < 0.01 && (line[1] - 0.5).abs() < 0.001,
            "{line:?}"
        );
    }
}
