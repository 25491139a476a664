//! Capability groups, and queue priorities.

use clrig::layer::{Fault, Faults, Trace};
use clrig::raw::Entry;
use clrig::raw::sys::*;
use clrig::{Capability, Cl, Error, Priority, QueueFlags, Requirement, Result};
use clrig_mock::{DeviceProfile, Simulator};

where_offered!(a_queue_has_the_priority_that_it_was_made_with, the_core_groups_are_whole);

fn a_queue_has_the_priority_that_it_was_made_with(cl: &Cl) -> Result<()> {
    let context = cl.context()?;
    let queue = context.queue_with_priority(context.device(), QueueFlags::empty(), Priority::LOW)?;
    assert!(queue.properties_array()?.chunks(2).any(|pair| pair == [CL_QUEUE_PRIORITY_KHR, 4]));
    Ok(())
}

fn the_core_groups_are_whole(cl: &Cl) -> Result<()> {
    let device = cl.device()?;
    assert_eq!([device.missing(Capability::Core)?, device.missing(Capability::OpenCl12)?], [[], []]);
    Ok(())
}

#[test]
fn the_default_device_has_every_extension_at_once() -> Result<()> {
    let simulator = Simulator::new();
    for &capability in Capability::ALL {
        assert_eq!(simulator.cl().device()?.missing(capability)?, [], "{capability:?}");
    }
    Ok(())
}

#[test]
fn one_missing_function_spoils_only_its_own_group() -> Result<()> {
    let (simulator, faults) = (Simulator::new(), Faults::new().with(Fault::on(Entry::RetainRecording).missing()));
    let context = Cl::new(faults.over(simulator.driver())).context()?;
    assert_eq!(context.device().missing(Capability::Recording)?, [Requirement::Function(Entry::RetainRecording)]);
    assert_eq!(context.recorder(context.device()).unwrap_err().call(), Some(Entry::RetainRecording));
    assert!(context.device().supports(Capability::Semaphores)?);
    Ok(())
}

#[test]
fn an_older_device_lacks_functions_and_a_minimal_one_a_feature() -> Result<()> {
    let missing = |profile, capability| {
        let simulator = Simulator::builder().profile(DeviceProfile::load(profile).unwrap()).build();
        simulator.cl().device()?.missing(capability)
    };
    let newer = Requirement::Function(Entry::CreateCommandQueueWithProperties);
    assert_eq!(missing("opencl-1.2", Capability::QueueProperties)?, [newer]);
    assert_eq!(missing("opencl-1.2", Capability::Svm)?.len(), 5);
    assert_eq!(missing("minimum", Capability::Svm)?, [Requirement::NonZero("CL_DEVICE_SVM_CAPABILITIES")]);
    Ok(())
}

#[test]
fn a_missing_extension_is_named_before_any_call_to_it() -> Result<()> {
    let simulator = Simulator::builder().profile(DeviceProfile::load("minimum").unwrap()).build();
    let trace = Trace::new();
    let context = Cl::new(trace.over(simulator.driver())).context()?;
    let error = context.semaphore(context.device()).unwrap_err();
    assert!(matches!(error, Error::MissingExtension { name: "cl_khr_semaphore", .. }), "{error}");
    assert!(context.recorder(context.device()).unwrap_err().to_string().contains("cl_qcom_recordable_queues"));
    assert_eq!([Entry::CreateSemaphoreWithProperties, Entry::NewRecording].map(|entry| trace.count(entry)), [0, 0]);
    Ok(())
}
