//! Enqueues random graphs of commands. The simulator must find a race exactly when a plain search of the graph does.

use std::ops::Range;

use crate::rig::*;

const BYTES: usize = 64;

struct Modelled {
    event: Handle,
    /// For each earlier command, whether this one comes after it.
    follows: Vec<bool>,
    /// The bytes that the command touches, and whether it writes them. A barrier has none.
    access: Option<(Range<usize>, bool)>,
}

/// Enqueues a graph that is legal, except that at most one dependency is left out. Returns whether that leaves a race.
fn enqueue_graph(rig: &Rig, random: &mut fastrand::Rng) -> bool {
    let queues = [(rig.queue, true), (rig.out_of_order(), false), (rig.out_of_order(), false)];
    let count = random.usize(20..200);
    let (shared, copies) = (rig.buffer_with(0, BYTES, NONE), rig.buffer_with(0, BYTES * count, NONE));
    let (forgetful, write_share) = (random.usize(..count), random.u32(2..40));
    let (mut commands, mut of_queue) = (Vec::<Modelled>::new(), [(); 3].map(|()| (Vec::new(), None)));
    let (mut known, mut races) = (vec![false; count], false);
    for index in 0..count {
        let which = random.usize(..queues.len());
        let ((queue, is_in_order), (earlier, barrier)) = (queues[which], &mut of_queue[which]);
        let start = random.usize(..BYTES);
        let access =
            (random.u32(..20) > 0).then(|| (start..random.usize(start + 1..=BYTES), random.u32(..write_share) == 0));
        let mut follows = known.clone();
        let follow = |follows: &mut Vec<bool>, other: usize| {
            for (follows, &inherited) in follows.iter_mut().zip(&commands[other].follows[..other]) {
                *follows |= inherited;
            }
            follows[other] = true;
        };
        let implied = if is_in_order || access.is_none() { earlier.clone() } else { Vec::from_iter(*barrier) };
        for other in implied {
            follow(&mut follows, other);
        }
        let conflicts = |other: &usize| {
            let both = access.as_ref().zip(commands[*other].access.as_ref());
            both.is_some_and(|((a, writes), (b, wrote))| (*writes || *wrote) && a.start < b.end && b.start < a.end)
        };
        let (mut waits, mut skips) = (Vec::new(), index == forgetful);
        for other in (0..index).rev().filter(conflicts) {
            if !follows[other] && !std::mem::take(&mut skips) {
                follow(&mut follows, other);
                waits.push(commands[other].event);
            }
        }
        races |= (0..index).filter(conflicts).any(|other| !follows[other]);
        let event = match &access {
            None => enqueue!(rig.enqueue_barrier_with_wait_list(queue)),
            Some((bytes, true)) => rig.fill(queue, shared, bytes.clone(), &waits),
            Some((bytes, false)) => {
                enqueue!(rig.enqueue_copy_buffer(queue, shared, copies, bytes.start, index * BYTES, bytes.len()) after waits)
            }
        };
        earlier.push(index);
        *barrier = access.is_none().then_some(index).or(*barrier);
        commands.push(Modelled { event, follows, access });
        if random.u32(..15) == 0 {
            let waited = random.usize(..=index);
            rig.wait(commands[waited].event);
            for (known, &inherited) in known.iter_mut().zip(&commands[waited].follows[..waited]) {
                *known |= inherited;
            }
            known[waited] = true;
        }
    }
    races
}

#[test]
fn races_between_commands_are_found_exactly() {
    let mut racy = 0;
    for seed in 0..400 {
        // The queues are left unflushed, so that the seed has many commands to choose from.
        let rig = Rig::new(Simulator::builder().seed(seed).allow(Kind::MissingFlush));
        let races = enqueue_graph(&rig, &mut fastrand::Rng::with_seed(seed));
        let findings = rig.finish();
        assert!(findings.iter().all(|finding| finding.kind() == Kind::QueueRace), "{}", rendered(&findings));
        assert_eq!(!findings.is_empty(), races, "with seed {seed}:\n{}", rendered(&findings));
        racy += u32::from(races);
    }
    assert!((50..350).contains(&racy), "{racy} graphs had a race");
}
