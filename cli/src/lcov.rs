//! Adds up the coverage that each process wrote as lcov.

use std::collections::BTreeMap;
use std::fmt;

#[derive(Default)]
pub struct Coverage(BTreeMap<String, Source>);

#[derive(Default)]
struct Source {
    lines: BTreeMap<u64, u64>,
    /// By line, block and branch: how often it was taken, or `None` if its condition was never reached.
    branches: BTreeMap<[u64; 3], Option<u64>>,
}

impl Coverage {
    pub fn merge(&mut self, lcov: &str) {
        let mut source = None;
        for (tag, rest) in lcov.lines().filter_map(|line| line.split_once(':')) {
            let fields: Vec<Option<u64>> = rest.split(',').map(|field| field.parse().ok()).collect();
            match (tag, &mut source, &fields[..]) {
                ("SF", ..) => source = Some(self.0.entry(rest.into()).or_default()),
                ("DA", Some(source), &[Some(line), Some(count)]) => *source.lines.entry(line).or_default() += count,
                ("BRDA", Some(source), &[Some(line), Some(block), Some(branch), taken]) => {
                    let total = source.branches.entry([line, block, branch]).or_default();
                    *total = total.iter().copied().chain(taken).reduce(u64::saturating_add);
                }
                _ => {}
            }
        }
    }
}

impl fmt::Display for Coverage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (name, Source { lines, branches }) in &self.0 {
            writeln!(f, "SF:{name}")?;
            for ([line, block, branch], taken) in branches {
                writeln!(f, "BRDA:{line},{block},{branch},{}", taken.map_or("-".into(), |taken| taken.to_string()))?;
            }
            let taken = branches.values().flatten().filter(|&&count| count > 0).count();
            writeln!(f, "BRF:{}\nBRH:{taken}", branches.len())?;
            for (line, count) in lines {
                writeln!(f, "DA:{line},{count}")?;
            }
            let hit = lines.values().filter(|&&count| count > 0).count();
            writeln!(f, "LF:{}\nLH:{hit}\nend_of_record", lines.len())?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::Coverage;

    #[test]
    fn counts_add_up_and_totals_are_worked_out_again() {
        let mut coverage = Coverage::default();
        coverage
            .merge("SF:a.cl\nBRDA:2,0,0,-\nBRDA:2,0,1,-\nBRDA:9,1,0,-\nDA:1,4\nDA:2,0\nDA:9,0\nLH:1\nend_of_record\n");
        coverage.merge("SF:a.cl\nBRDA:2,0,0,3\nBRDA:2,0,1,0\nDA:1,3\nDA:2,3\nend_of_record\n");
        let branches = "BRDA:2,0,0,3\nBRDA:2,0,1,0\nBRDA:9,1,0,-\nBRF:3\nBRH:1";
        assert_eq!(
            coverage.to_string(),
            format!("SF:a.cl\n{branches}\nDA:1,7\nDA:2,3\nDA:9,0\nLF:3\nLH:2\nend_of_record\n")
        );
    }
}
