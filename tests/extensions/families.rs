//! GPU families, from names that real devices report.

use clrig::{GpuFamily, MaliArchitecture};
use clrig_mock::{DeviceProfile, Simulator};

#[test]
fn real_names_are_recognised() {
    const AMD: &str = "Advanced Micro Devices, Inc.";
    let rows = [
        ("Mali-T860", "ARM", "Mali T860 (Midgard)"),
        ("Mali-G71", "ARM", "Mali G71 (Bifrost)"),
        ("Mali-G52 MC2", "ARM", "Mali G52 (Bifrost)"),
        ("Mali-G76 r0p0", "ARM", "Mali G76 (Bifrost)"),
        ("Mali-G51BIG", "ARM", "Mali G51 (Bifrost)"),
        ("Mali-G52LIT", "ARM", "Mali G52 (Bifrost)"),
        ("Mali-G78AE", "ARM", "Mali G78AE (Valhall)"),
        ("Mali-G610 MC6 r0p0", "ARM", "Mali G610 (Valhall)"),
        ("Mali-G715-Immortalis MC11", "ARM", "Mali G715 (Valhall)"),
        ("Mali-LODX r0p0", "ARM", "Mali G610 (Valhall)"),
        ("Mali-TBOX", "ARM", "Mali TBOX (Valhall)"),
        ("Mali-TODX", "ARM", "Mali TODX (Valhall)"),
        ("Mali-G720 MC7", "ARM", "Mali G720 (5th generation)"),
        ("Immortalis-G720", "ARM", "Mali G720 (5th generation)"),
        ("Mali-G925-Immortalis MC12", "ARM", "Mali G925 (5th generation)"),
        ("Mali-G1-Ultra MC12", "ARM", "Mali G1 (5th generation)"),
        ("ANGLE (ARM, Mali-G57, OpenGL ES 3.2)", "", "Mali G57 (Valhall)"),
        ("QUALCOMM Adreno(TM) 750", "QUALCOMM", "Adreno 750"),
        ("Adreno (TM) 740", "Qualcomm", "Adreno 740"),
        ("QUALCOMM Adreno(TM)", "QUALCOMM", "Adreno"),
        ("FD630", "Qualcomm", "Adreno 630"),
        ("gfx90c", AMD, "AMD"),
        ("gfx1010", AMD, "AMD"),
        ("Ellesmere", AMD, "AMD"),
        ("Intel(R) HD Graphics 630", "", "Intel"),
        ("Apple M4 Pro", "", "Apple"),
        ("NVIDIA GeForce GTX 1650", "", "NVIDIA"),
        ("PowerVR Rogue GE8320", "", "PowerVR"),
        ("llvmpipe (LLVM 15.0.6, 256 bits)", "Mesa/X.org", "software"),
        ("pthread-cortex-a55", "ARM", "CPU"),
        ("pthread-skylake-Intel(R) Xeon(R)", "GenuineIntel", "CPU"),
    ];
    for (name, vendor, family) in rows {
        assert_eq!(GpuFamily::identify(name, vendor).to_string(), family, "{name}");
    }
}

#[test]
fn what_is_not_known_is_not_guessed() {
    for name in ["Mali-T999", "Mali-G999 MC4", "Mali-400 MP", "Mali-G7"] {
        assert!(matches!(GpuFamily::identify(name, "ARM"), GpuFamily::Mali { architecture: None, .. }), "{name}");
    }
    for name in ["", "Mali-", "Ellesmere", "FDX", "Pineapple", "é-Ω"] {
        assert_eq!(GpuFamily::identify(name, ""), GpuFamily::Unknown, "{name}");
    }
}

#[test]
fn an_adrenos_model_may_be_only_in_its_version() {
    let family = |name, version| GpuFamily::identify(name, "QUALCOMM").with_version(version).to_string();
    assert_eq!(family("QUALCOMM Adreno(TM)", "OpenCL 2.0 Adreno(TM) 650"), "Adreno 650");
    assert_eq!(family("QUALCOMM Adreno(TM)", "OpenCL 2.0 build 123"), "Adreno");
    assert_eq!(family("QUALCOMM Adreno(TM) 750", "OpenCL 2.0 Adreno(TM) 650"), "Adreno 750");
}

#[test]
fn a_device_tells_its_family() {
    let family = |profile| {
        let simulator = Simulator::builder().profile(DeviceProfile::load(profile).unwrap()).build();
        simulator.cl().device().unwrap().gpu_family().unwrap()
    };
    assert!(matches!(family("mali"), GpuFamily::Mali { architecture: Some(MaliArchitecture::Valhall), .. }));
    assert!(matches!(family("adreno"), GpuFamily::Adreno { model: Some(650), .. }));
    assert_eq!(["amd", "nvidia"].map(family), [GpuFamily::Amd, GpuFamily::Nvidia]);
}
