//! How the simulator's time and memory grow at ten times the size. Each case runs in a process of its own, on Linux.

use std::error::Error;
use std::process::Command;
use std::time::Instant;
use std::{env, fs};

use clrig::{Context, Kernel, QueueFlags};
use clrig_mock::Simulator;

type Result<T> = std::result::Result<T, Box<dyn Error>>;
type Work = fn(&Context, usize) -> Result<()>;

const MIB: f64 = (1 << 20) as f64;
const CASES: [(&str, usize, Work); 8] = [
    ("work-items", 4 << 20, stream),
    ("source lines", 10_000, lines),
    ("commands in flight", 10_000, commands),
    ("kernels out of order", 10_000, unordered_kernels),
    ("transfers in flight", 10_000, transfers),
    ("open maps", 10_000, maps),
    ("live objects", 10_000, objects),
    ("untouched bytes", 50 << 20, untouched),
];

fn build(context: &Context, body: &str) -> Result<Kernel> {
    let source =
        format!("kernel void run(global uint *in, global uint *out) {{ size_t i = get_global_id(0); {body} }}");
    // SAFETY: the simulator contains whatever a kernel does.
    Ok(unsafe { context.build(&source) }?.kernel("run")?)
}

/// Touches 8 bytes for each work-item.
fn stream(context: &Context, items: usize) -> Result<()> {
    let (queue, first, second) = (context.queue()?, context.buffer::<u32>(items)?, context.buffer::<u32>(items)?);
    queue.launch(&build(context, "out[i] = i;")?, items, (&second, &first))?;
    queue.launch(&build(context, "out[i] = in[i] * 3;")?, items, (&first, &second))?;
    Ok(queue.finish()?)
}

fn lines(context: &Context, count: usize) -> Result<()> {
    let body: String = (0..count).map(|line| format!("if (in[i] > {line}) out[i] += in[i] * {line};\n")).collect();
    let (input, out) = (context.buffer_from(&[u32::MAX; 64])?, context.buffer_from(&[0u32; 64])?);
    Ok(context.queue()?.launch(&build(context, &body)?, 64, (&input, &out))?.wait()?)
}

fn commands(context: &Context, count: usize) -> Result<()> {
    let (queue, kernel, data) = (context.queue()?, build(context, "out[i]++;")?, context.buffer_from(&[0u32; 64])?);
    (0..count).try_for_each(|_| queue.launch(&kernel, 64, (&data, &data)).map(drop))?;
    assert_eq!(queue.read(&data)?, [count as u32; 64]);
    Ok(())
}

fn unordered_kernels(context: &Context, count: usize) -> Result<()> {
    let (queue, kernel) =
        (context.queue_with(context.device(), QueueFlags::OUT_OF_ORDER)?, build(context, "out[i] = in[i];")?);
    let input = context.buffer_from(&[0u32; 64])?;
    (0..count).try_for_each(|_| queue.launch(&kernel, 64, (&input, &context.buffer::<u32>(64)?)).map(drop))?;
    Ok(queue.finish()?)
}

fn transfers(context: &Context, count: usize) -> Result<()> {
    let (queue, data) = (context.queue()?, context.buffer_from(&[0u32; 64])?);
    let reads = (0..count).map(|_| queue.read_async(&data)).collect::<clrig::Result<Vec<_>>>()?;
    Ok(reads.into_iter().rev().try_for_each(|read| read.wait().map(drop))?)
}

fn maps(context: &Context, count: usize) -> Result<()> {
    let queue = context.queue()?;
    let open = (0..count).map(|_| queue.map_mut(&context.buffer_from(&[0u32; 16])?));
    Ok(open.collect::<clrig::Result<Vec<_>>>().map(drop)?)
}

fn objects(context: &Context, count: usize) -> Result<()> {
    Ok((0..count).map(|_| context.buffer_from(&[0u32; 4])).collect::<clrig::Result<Vec<_>>>().map(drop)?)
}

fn untouched(context: &Context, bytes: usize) -> Result<()> {
    let (idle, out) = (context.buffer::<u32>(bytes / 4)?, context.buffer::<u32>(64)?);
    Ok(context.queue()?.launch(&build(context, "out[i] = i;")?, 64, (&idle, &out))?.wait()?)
}

fn run_here(case: usize, size: usize) -> Result<()> {
    let start = Instant::now();
    CASES[case].2(&Simulator::new().cl().context()?, size)?;
    let (seconds, status) = (start.elapsed().as_secs_f64(), fs::read_to_string("/proc/self/status")?);
    let peak = status.split_whitespace().skip_while(|&word| word != "VmHWM:").nth(1).ok_or("no peak")?;
    println!("{seconds} {peak}");
    Ok(())
}

/// The mean of `runs` runs' milliseconds, and the peak in MiB.
fn run_apart(case: usize, size: usize, runs: u32) -> Result<(f64, f64)> {
    (0..runs).try_fold((0.0, 0.0), |(mean, _), _| {
        let output = Command::new(env::current_exe()?).env("CASE", format!("{case} {size}")).output()?;
        let text = String::from_utf8(output.stdout)?;
        let (seconds, peak) = text.trim().split_once(' ').ok_or(String::from_utf8(output.stderr)?)?;
        Ok((mean + seconds.parse::<f64>()? * 1e3 / f64::from(runs), peak.parse::<f64>()? / 1024.0))
    })
}

/// The best of five turns at `size` and at ten times that. Ten small runs make one sample, so that both samples last as
/// long and meet as much of the machine's noise.
fn at_both_sizes(case: usize, size: usize) -> Result<[(f64, f64); 2]> {
    (0..5).try_fold([(f64::MAX, 0.0); 2], |best, _| {
        let now = [run_apart(case, size, 10)?, run_apart(case, size * 10, 1)?];
        Ok([0, 1].map(|which| if now[which].0 < best[which].0 { now[which] } else { best[which] }))
    })
}

fn main() -> Result<()> {
    if let Some((case, size)) = env::var("CASE").unwrap_or_default().split_once(' ') {
        return run_here(case.parse()?, size.parse()?);
    }
    println!("| what grows | from | ms | at ten times | ratio | peak MiB | at ten times | ratio |");
    println!("|---|--:|--:|--:|--:|--:|--:|--:|");
    let mut peaks = Vec::new();
    for (case, (name, size, _)) in CASES.into_iter().enumerate() {
        let [(time, peak), (long, high)] = at_both_sizes(case, size)?;
        println!(
            "| {name} | {size} | {time:.1} | {long:.1} | {:.1} | {peak:.0} | {high:.0} | {:.1} |",
            long / time,
            high / peak
        );
        peaks.push(high);
    }
    println!(
        "\nThe streaming kernel's peak is {:.2} times the bytes it touches.",
        peaks[0] * MIB / (CASES[0].1 * 80) as f64
    );
    Ok(())
}
