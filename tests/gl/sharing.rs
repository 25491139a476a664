//! Sharing with the simulated OpenCL device, and the findings about it.

use clrig::gl::raw::sys::{GL_ARRAY_BUFFER, GL_STATIC_DRAW, GL_TEXTURE_2D};
use clrig::gl::{GlBuffer, GlContext, Result, Scheduler, Sharing};
use clrig::raw::sys::*;
use clrig::{Buffer, Cl, ImageFormat, MemFlags};
use clrig_mock::{DeviceProfile, Kind, Simulator};

use crate::drivers::{ADD, assert_finds, assert_finds_on, assert_says, compile};

const BOTH: MemFlags = MemFlags::READ_WRITE;

pub fn imitating(profile: &str) -> Simulator {
    Simulator::builder().profile(DeviceProfile::load(profile).unwrap()).build()
}

/// Has OpenCL double each element.
#[track_caller]
fn double(sharing: &Sharing, data: &Buffer<i32>) -> Result<()> {
    // SAFETY: it is given an element for each work-item.
    let program =
        unsafe { sharing.context().build("kernel void k(global int *data) { data[get_global_id(0)] *= 2; }") }?;
    sharing.queue().launch(&program.kernel("k")?, data.len(), (data,))?;
    Ok(())
}

/// GL adds 1, OpenCL doubles, and GL adds 1 again.
pub fn take_turns(cl: &Cl, context: &GlContext) -> Result<()> {
    let (scheduler, sharing) = (Scheduler::new(context)?, context.share(&cl.device()?)?);
    let (add, data) = (compile(&scheduler, ADD)?, context.buffer_from(&[0, 1, 2, 3])?);
    let shared = sharing.buffer(&data, BOTH)?;
    scheduler.dispatch(&add).storage(1, &data).uniform("amount", 1).run()?;
    let acquired = sharing.acquire(&[&shared])?;
    double(&sharing, &shared)?;
    acquired.release()?;
    scheduler.dispatch(&add).storage(1, &data).run()?;
    assert_eq!(data.read()?, [3, 5, 7, 9]);
    Ok(())
}

/// OpenCL reads a texture through an EGL image, and writes it to a renderbuffer and to a 3D texture.
pub fn pass_pixels(cl: &Cl, context: &GlContext) -> Result<()> {
    let (sharing, pixels, format) = (context.share(&cl.device()?)?, [[1u8, 2, 3, 4], [5, 6, 7, 8]], ImageFormat::RGBA8);
    let (source, screen) = (context.texture_from(format, [2, 1], &pixels)?, context.renderbuffer(format, [2, 1])?);
    let (picture, volume) = (source.egl_image()?, context.texture(format, [1, 1, 2])?);
    let from = sharing.egl_image(&picture, MemFlags::READ_ONLY)?;
    let (to_screen, to_volume) = (sharing.renderbuffer(&screen, BOTH)?, sharing.texture(&volume, BOTH)?);
    let reading = sharing.acquire_egl_after(&context.egl_fence()?, &[&from])?;
    let writing = sharing.acquire_after(&context.fence()?, &[&to_screen, &to_volume])?;
    sharing.queue().copy_image(&from, &to_screen)?;
    sharing.queue().write_image(&to_volume, &sharing.queue().read_image(&from)?)?;
    reading.release().and(writing.release())?;
    assert_eq!([screen.read()?, volume.read()?], [pixels; 2]);
    Ok(())
}

#[test]
fn the_two_apis_take_turns_with_a_buffer_under_either_window_system() {
    assert_finds(&[], |simulator| take_turns(&simulator.cl(), &simulator.gl().egl_context()?));
    assert_finds_on(imitating("nvidia"), &[], |simulator| {
        take_turns(&simulator.cl(), &simulator.gl().glx_display()?.context()?)
    });
}

#[test]
fn pixels_pass_through_egl_images_textures_and_renderbuffers() {
    assert_finds(&[], |simulator| pass_pixels(&simulator.cl(), &simulator.gl().egl_context()?));
}

#[test]
fn a_mali_shares_egl_images_and_nothing_else() {
    assert_finds_on(imitating("mali"), &[], |simulator| {
        let (context, device) = (simulator.gl().egl_context()?, simulator.cl().device()?);
        assert_says(context.share(&device), "cl_khr_gl_sharing");
        let (sharing, texture) =
            (context.share_egl_images(&device)?, context.texture_from(ImageFormat::RGBA8, [1, 1], &[7u32])?);
        assert_says(sharing.texture(&texture, BOTH), "cl_khr_gl_sharing");
        let image = sharing.egl_image(&texture.egl_image()?, MemFlags::READ_ONLY)?;
        let _acquired = sharing.acquire_egl(&[&image])?;
        assert_eq!(sharing.queue().read_image(&image)?, [7]);
        Ok(())
    });
}

#[test]
fn a_device_that_cannot_share_is_passed_over_and_the_caller_told() -> Result<()> {
    let simulator = Simulator::builder().devices(2).build();
    let (context, devices) =
        (simulator.gl().glx_display()?.context()?, simulator.cl().devices(clrig::DeviceType::ALL)?);
    let (kept, changed) = (context.share(&devices[0])?, context.share(&devices[1])?);
    assert_eq!((kept.device(), kept.passed_over()), (&devices[0], None));
    assert_eq!((changed.device(), changed.passed_over()), (&devices[0], Some(&devices[1])));
    let [platform, gl, display] =
        [devices[0].platform().as_raw(), context.as_raw(), context.raw_display()].map(|raw| raw as isize);
    let properties = [CL_CONTEXT_PLATFORM, platform, CL_GL_CONTEXT_KHR, gl, CL_GLX_DISPLAY_KHR, display, 0];
    assert_eq!(context.cl_properties(devices[0].platform()), properties);
    assert_eq!(kept.context().properties()?, properties);
    Ok(())
}

#[test]
fn shared_memory_tells_which_gl_object_it_is() {
    assert_finds(&[], |simulator| {
        let context = simulator.gl().egl_context()?;
        let (sharing, _first) = (context.share(&simulator.cl().device()?)?, context.buffer::<u8>(1)?);
        let (buffer, texture) = (context.buffer::<u16>(3)?, context.texture::<u32>(ImageFormat::RGBA8, [4, 2])?);
        let (shared, image) = (sharing.buffer(&buffer, BOTH)?, sharing.texture(&texture, BOTH)?);
        let (object, level) = (sharing.object_info(&shared)?, sharing.texture_info(&image)?);
        assert_eq!((object.object_type, object.name, shared.len()), (CL_GL_OBJECT_BUFFER, buffer.as_raw(), 3));
        assert_eq!(
            (level.target, level.level, image.shape(), image.format()),
            (GL_TEXTURE_2D, 0, texture.shape(), texture.format())
        );
        Ok(())
    });
}

#[test]
fn a_gl_context_is_not_destroyed_under_the_opencl_context_that_shares_with_it() {
    let found = assert_finds(&[Kind::Leak], |simulator| {
        let gl = simulator.gl();
        let queue = gl.egl_context()?.share(&simulator.cl().device()?)?.queue().clone();
        assert!(gl.take_deferred_errors()[0].to_string().contains("is leaked"));
        Ok(queue.finish()?)
    });
    assert_eq!(found[0].objects(), ["GL context 1"]);
}

pub struct Shared {
    pub shared: Buffer<i32>,
    pub sharing: Sharing,
    pub data: GlBuffer<i32>,
    pub context: GlContext,
}

impl Shared {
    pub fn new(simulator: &Simulator) -> Result<Self> {
        let context = simulator.gl().egl_context()?;
        let (sharing, data) = (context.share(&simulator.cl().device()?)?, context.buffer_from(&[1; 4])?);
        Ok(Self { shared: sharing.buffer(&data, BOTH)?, sharing, data, context })
    }

    /// Enqueues an acquire or a release, with nothing before or after it.
    fn enqueue(&self, simulator: &Simulator, acquires: bool) {
        let (driver, queue, object) = (simulator.driver(), self.sharing.queue().as_raw(), self.shared.as_raw());
        let (waits, event) = (std::ptr::null(), std::ptr::null_mut());
        // SAFETY: the handles are live.
        let status = unsafe {
            match acquires {
                true => driver.enqueue_acquire_gl_objects(queue, 1, &object, 0, waits, event),
                false => driver.enqueue_release_gl_objects(queue, 1, &object, 0, waits, event),
            }
        };
        assert_eq!(status, CL_SUCCESS);
    }
}

#[test]
fn opencl_must_acquire_what_it_uses() {
    let run = |held: [bool; 2], simulator: &Simulator| {
        let set_up = Shared::new(simulator)?;
        let acquired = held[0].then(|| set_up.sharing.acquire(&[&set_up.shared])).transpose()?;
        let _kept = acquired.filter(|_| held[1]);
        double(&set_up.sharing, &set_up.shared)
    };
    assert_finds(&[Kind::NotAcquired], |simulator| run([false, false], simulator));
    assert_finds(&[Kind::NotAcquired], |simulator| run([true, false], simulator));
    assert_finds(&[], |simulator| run([true, true], simulator));
}

#[test]
fn gl_must_not_use_what_opencl_holds() {
    let uses: [fn(&Shared) -> Result<()>; 3] = [
        |set_up| set_up.data.read().map(drop),
        |set_up| set_up.data.write(0, &[1]),
        |set_up| {
            let scheduler = Scheduler::new(&set_up.context)?;
            scheduler.dispatch(&compile(&scheduler, ADD)?).storage(1, &set_up.data).run()
        },
    ];
    for use_in_gl in uses {
        let run = |is_held: bool, simulator: &Simulator| {
            let set_up = Shared::new(simulator)?;
            let _acquired = Some(set_up.sharing.acquire(&[&set_up.shared])?).filter(|_| is_held);
            use_in_gl(&set_up)
        };
        let found = assert_finds(&[Kind::StillAcquired], |simulator| run(true, simulator));
        assert_eq!(found[0].objects(), ["GL buffer 1"]);
        assert_finds(&[], |simulator| run(false, simulator));
    }
}

#[test]
fn without_cl_khr_gl_event_each_side_must_finish_before_the_other_starts() {
    let run = |[gl_finishes, cl_finishes]: [bool; 2], simulator: &Simulator| {
        let set_up = Shared::new(simulator)?;
        gl_finishes.then(|| set_up.context.finish()).transpose()?;
        set_up.enqueue(simulator, true);
        double(&set_up.sharing, &set_up.shared)?;
        set_up.enqueue(simulator, false);
        cl_finishes.then(|| set_up.sharing.queue().finish()).transpose()?;
        set_up.data.read()
    };
    let doubled = |data| assert_eq!(data, [2; 4]);
    assert_finds_on(imitating("nvidia"), &[Kind::QueueRace], |simulator| run([false, true], simulator).map(drop));
    assert_finds_on(imitating("nvidia"), &[Kind::StillAcquired], |simulator| run([true, false], simulator).map(drop));
    assert_finds_on(imitating("nvidia"), &[], |simulator| run([true, true], simulator).map(doubled));
    assert_finds(&[], |simulator| run([false, false], simulator).map(doubled));
}

#[test]
fn gl_waits_for_the_release_of_what_it_uses_and_for_no_other() {
    assert_finds(&[], |simulator| {
        let set_up = Shared::new(simulator)?;
        let (scheduler, other) = (Scheduler::new(&set_up.context)?, set_up.context.buffer_from(&[5; 4])?);
        let (add, gate) = (compile(&scheduler, ADD)?, set_up.sharing.context().user_event()?);
        set_up.enqueue(simulator, true);
        set_up.sharing.queue().after([&gate]).marker()?;
        double(&set_up.sharing, &set_up.shared)?;
        set_up.enqueue(simulator, false);

        other.write(0, &[6])?;
        scheduler.dispatch(&add).storage(1, &other).uniform("amount", 1).run()?;
        assert_eq!(other.read()?, [7, 6, 6, 6]);

        gate.complete()?;
        scheduler.dispatch(&add).storage(1, &set_up.data).run()?;
        assert_eq!(set_up.data.read()?, [3; 4]);
        Ok(())
    });
}

#[test]
fn opencl_must_not_use_a_store_that_gl_has_replaced() {
    let run = |replaces: bool, simulator: &Simulator| {
        let (set_up, driver) = (Shared::new(simulator)?, simulator.gl_driver());
        // SAFETY: a context is current.
        unsafe {
            driver.bind_buffer(GL_ARRAY_BUFFER, set_up.data.as_raw());
            replaces.then(|| driver.buffer_data(GL_ARRAY_BUFFER, 64, std::ptr::null(), GL_STATIC_DRAW));
        }
        let _acquired = set_up.sharing.acquire(&[&set_up.shared])?;
        double(&set_up.sharing, &set_up.shared)
    };
    let simulator = Simulator::new();
    run(true, &simulator).unwrap();
    let found = simulator.finish();
    assert!(!found.is_empty() && found.iter().all(|finding| finding.kind() == Kind::UseAfterRelease), "{found:?}");
    assert_finds(&[], |simulator| run(false, simulator));
}
