//! Tests of `--fail` and `--trace`, on the simulator and with `--real`.

use crate::{CLRIG, SAMPLE, cc, clrig, folder, json, on_sample};

const BOTH: [&str; 2] = ["run", "run --real"];

#[test]
fn a_fault_reaches_a_program_that_uses_no_loader() {
    clrig(&["run", "--fail", "clGetDeviceIDs:1=CL_OUT_OF_HOST_MEMORY", "--", CLRIG, "info"])
        .exits(2)
        .says("clGetDeviceIDs failed with CL_OUT_OF_HOST_MEMORY");
}

#[test]
fn a_fault_that_never_fires_fails_the_run_unless_allowed() {
    clrig(&["run", "--fail", "clFinish:3", "--", "true"]).exits(1).says("error[unfired-fault]: `--fail clFinish:3`");
    clrig(&["run", "--fail", "clFinish:3", "--allow", "unfired-fault", "--", "true"])
        .exits(0)
        .says_only_that_nothing_was_checked();
    clrig(&["run", "--fail", "clFinish:3?", "--", "true"]).exits(0).says_only_that_nothing_was_checked();
}

#[test]
#[ignore = "needs a real OpenCL driver"]
fn the_chosen_call_fails_with_the_chosen_code_and_is_no_finding() {
    for run in BOTH {
        let options = format!("{run} --fail clCreateBuffer:1=CL_OUT_OF_RESOURCES --report report.json");
        assert_eq!(on_sample(&options, "sound").exits(3).says_nothing().stdout, "failed with -5\n");
        let site = json("report.json")["injections"][0]["site"].to_string();
        assert!(site.contains("new_buffer at") && site.contains("sample.c:"), "{site}");
    }
}

#[test]
#[ignore = "needs a real OpenCL driver"]
fn real_means_the_systems_platform() {
    assert!(!on_sample("run --real --trace trace.json", "platforms").exits(0).stdout.contains("clrig"));
}

#[test]
#[ignore = "needs a real OpenCL driver"]
fn counting_leaves_out_the_loaders_probing() {
    for run in BOTH {
        for (call, sample) in
            [("clGetPlatformIDs", "platforms"), ("clGetPlatformInfo", "platforms"), ("clGetDeviceIDs", "fork")]
        {
            on_sample(&format!("{run} --fail {call}:1"), sample).exits(3).says_nothing();
            on_sample(&format!("{run} --fail {call}:2"), sample).exits(1).says("never fired");
        }
    }
}

#[test]
#[ignore = "needs OpenCL's headers and an ICD loader"]
fn each_process_counts_for_itself() {
    let run = clrig(&["run", "--fail", "clCreateBuffer:1", "--", "sh", "-c", "$0 sound; $0 sound", &SAMPLE]);
    assert_eq!(run.stdout, "failed with -4\nfailed with -4\n");
}

#[test]
#[ignore = "needs OpenCL's headers and an ICD loader"]
fn a_loader_without_layers_still_gets_faults_on_the_simulator() {
    let run = clrig(&[
        "run",
        "--fail",
        "clCreateBuffer:1",
        "--",
        "env",
        "-u",
        "OPENCL_LAYERS",
        "-u",
        "LD_LIBRARY_PATH",
        &SAMPLE,
        "sound",
    ]);
    assert_eq!(run.stdout, "failed with -4\n");
}

#[test]
#[ignore = "needs a real OpenCL driver"]
fn a_trace_has_calls_on_threads_and_commands_on_queues() {
    for run in BOTH {
        on_sample(&format!("{run} --trace trace.json"), "sound").exits(0).says_nothing();
        let trace = json("trace.json");
        let events = trace["traceEvents"].as_array().unwrap();
        let on_track = |name: &str| -> Vec<&str> {
            let tracks: Vec<_> = events.iter().filter(|event| event["args"]["name"] == name).collect();
            assert_eq!(tracks.len(), 1);
            let slices = events.iter().filter(|event| event["ph"] == "X" && event["tid"] == tracks[0]["tid"]);
            slices.map(|event| event["name"].as_str().unwrap()).collect()
        };
        assert_eq!(on_track("queue 1"), ["count", "ReadBuffer"]);
        assert_eq!(on_track("thread 1")[..3], ["clGetPlatformIDs", "clGetDeviceIDs", "clCreateContext"]);
    }
}

#[test]
#[ignore = "needs OpenCL's headers and an ICD loader"]
fn a_fault_reaches_an_extension_function_by_either_route() {
    for route in [&["env"][..], &["env", "-u", "LD_LIBRARY_PATH"]] {
        let run = |options: &[&str]| clrig(&[&["run"], options, &["--"], route, &[&SAMPLE, "semaphore"]].concat());
        run(&[]).exits(0).says_nothing();
        let failed = run(&["--fail", "clCreateSemaphoreWithPropertiesKHR:1"]).exits(3).says_nothing();
        assert_eq!(failed.stdout, "failed with -5\n");
    }
}

#[test]
fn the_layer_fits_the_loaders_table_and_makes_no_call_once_it_has_been_ended() {
    let loader = folder().join("loader");
    cc(&["loader.c", "-o", loader.to_str().unwrap(), "-ldl"]);
    let options = "run --allow rejected-call --trace trace.json --fail clEnqueueMarkerWithWaitList=slow:30 -- ./loader";
    // A null queue gives -36 if the call reaches the driver, and -59 if the table has no such function.
    for (slots, line) in [("149", "149 slots: 0 -59, then -59\n"), ("160", "150 slots: 0 -36, then -59\n")] {
        let run = clrig(&options.split(' ').chain([slots]).collect::<Vec<_>>()).exits(0);
        assert_eq!(run.stdout, format!("property -64\n{line}{line}"));
    }
}
