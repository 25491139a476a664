//! Each built-in profile reports its device's values, and behaves by them.

use clrig::raw::Entry;
use clrig::raw::sys::*;
use clrig::{Cl, Error, ImageFormat, MemFlags, NdRange, QueueFlags};
use clrig_mock::{DeviceProfile, Simulator, for_each_profile};

use crate::{kernel, simulator, use_local_memory, where_it_works};

#[test]
fn each_reports_its_published_values() {
    // The columns are the version, the largest work-group, the local memory, the largest allocation, and the base
    // alignment in bits.
    let published = [
        ("minimum", "3.0", 1, 32768, 32 << 20, 1024),
        ("opencl-1.2", "1.2", 256, 32768, 128 << 20, 1024),
        ("nvidia", "3.0", 1024, 49152, 1023377408, 4096),
        ("mali", "2.1", 1024, 32768, 8055664640, 1024),
        ("adreno", "2.0", 1024, 32768, 998073344, 1024),
        ("apple", "1.2", 256, 32768, 3221225472, 32768),
        ("intel", "3.0", 256, 65536, 3618521088, 1024),
        ("amd", "2.0", 256, 65536, 7301444403, 2048),
        ("adreno-750", "3.0", 1024, 32768, 1 << 30, 1024),
    ];
    for (name, version, group, local, allocation, alignment) in published {
        let simulator = simulator(name);
        let device = simulator.cl().device().unwrap();
        assert!(device.version_text().unwrap().starts_with(&format!("OpenCL {version} ")), "{name}");
        assert_eq!(device.platform().version().to_string(), version, "{name}");
        assert_eq!((device.max_work_group_size().unwrap(), device.local_mem_size().unwrap()), (group, local));
        assert_eq!(
            (device.max_mem_alloc_size().unwrap(), device.mem_base_addr_align().unwrap()),
            (allocation, alignment)
        );
    }
}

#[test]
fn each_limit_can_be_reached_and_not_passed() {
    for_each_profile(DeviceProfile::built_in(), |cl: &Cl| {
        let context = cl.context()?;
        let (device, queue, buffer) = (context.device(), context.queue()?, context.buffer::<i32>(4096)?);

        let (empty, group) = (kernel(&context, "", "")?, device.max_work_group_size()?);
        let launch = |size| queue.launch(&empty, NdRange::new(size).local(size), (&buffer,));
        launch(group)?;
        let error = launch(group + 1).unwrap_err();
        assert!(error.is(CL_INVALID_WORK_GROUP_SIZE) || error.is(CL_INVALID_WORK_ITEM_SIZE), "{error}");

        use_local_memory(&context, device.local_mem_size()?)?;
        assert!(use_local_memory(&context, device.local_mem_size()? + 1).unwrap_err().is(CL_OUT_OF_RESOURCES));

        let too_large = context.buffer::<u8>(device.max_mem_alloc_size()? as usize + 1);
        assert!(too_large.unwrap_err().is(CL_INVALID_BUFFER_SIZE));

        let aligned = device.mem_base_addr_align()? as usize / 32;
        buffer.sub_buffer(aligned..)?;
        assert!(buffer.sub_buffer(aligned / 2..).unwrap_err().is(CL_MISALIGNED_SUB_BUFFER_OFFSET));

        if device.image_support()? {
            let image = |width| context.image::<u32>(ImageFormat::RGBA8, [width, 1]);
            image(device.image2d_max_width()?)?;
            assert!(image(device.image2d_max_width()? + 1).unwrap_err().is(CL_INVALID_IMAGE_SIZE));
        }
        Ok::<_, Error>(())
    });
}

#[test]
fn what_a_device_lacks_does_not_compile() {
    let builds = |options, body| where_it_works(|context| kernel(context, options, body));
    assert_eq!(builds("", "double x = *p; *p = x;"), "default opencl-1.2 nvidia intel amd");
    assert_eq!(
        builds("", "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\nhalf x = *p;"),
        "default mali adreno intel amd adreno-750"
    );
    assert_eq!(builds("", "atom_inc((global long *)p);"), "default nvidia mali intel amd");
    assert_eq!(builds("-cl-std=CL2.0", ""), "default mali adreno amd adreno-750");
    assert_eq!(builds("-cl-std=CL3.0", ""), "default minimum nvidia intel adreno-750");
    assert_eq!(builds("-cl-std=CL3.0", "*p = work_group_reduce_add(1);"), "default intel adreno-750");
    assert_eq!(builds("-cl-std=CL3.0", "int *generic_pointer = p;"), "default intel adreno-750");
    assert_eq!(builds("", "#ifdef __IMAGE_SUPPORT__\n#error\n#endif"), "minimum");
}

#[test]
fn what_a_device_lacks_cannot_be_made() {
    assert_eq!(
        where_it_works(|context| context.svm::<u8>(1).map(drop)),
        "default nvidia mali adreno intel amd adreno-750"
    );
    let fine = where_it_works(|context| context.allocator(MemFlags::SVM_FINE_GRAIN_BUFFER).svm::<u8>(1).map(drop));
    assert_eq!(fine, "default adreno amd adreno-750");
    let out_of_order =
        where_it_works(|context| context.queue_with(context.device(), QueueFlags::OUT_OF_ORDER).map(drop));
    assert_eq!(out_of_order, "default nvidia mali adreno intel adreno-750");
    assert!(!where_it_works(|context| context.image::<u32>(ImageFormat::RGBA8, 1).map(drop)).contains("minimum"));
}

#[test]
fn newer_calls_and_queries_are_missing_on_older_versions() {
    assert_eq!(
        where_it_works(|context| kernel(context, "", "")?.duplicate().map(drop)),
        "default minimum nvidia mali intel adreno-750"
    );
    assert_eq!(
        where_it_works(|context| context.device().numeric_version()),
        "default minimum nvidia mali intel adreno-750"
    );
    let simulator = simulator("apple");
    let missing = simulator.cl().context().unwrap().on_destroy(|| ());
    assert!(matches!(missing, Err(Error::Missing { call: Entry::SetContextDestructorCallback, .. })));
}

#[test]
fn each_is_silent_and_its_platform_is_an_icd() {
    for profile in DeviceProfile::built_in() {
        let simulator = Simulator::builder().profile(profile).build();
        assert!(simulator.cl().device().unwrap().platform().extensions().unwrap().contains(&"cl_khr_icd".into()));
        assert!(simulator.finish().is_empty());
    }
}

#[test]
fn an_extensions_calls_are_there_only_on_the_devices_that_have_it() {
    let providing = |entry| {
        where_it_works(|context| context.device().platform().provides(entry).then_some(()).ok_or(Error::NoDevice))
    };
    assert_eq!(providing(Entry::NewRecording), "default adreno adreno-750");
    assert_eq!(providing(Entry::ImportMemory), "default mali");
    assert_eq!(providing(Entry::EnqueueWaitSemaphores), "default nvidia");
    assert_eq!(providing(Entry::EnqueueAcquireExternalMemObjects), "default nvidia intel");
    assert_eq!(providing(Entry::CreateFromGlBuffer), "default nvidia adreno intel amd adreno-750");
}
