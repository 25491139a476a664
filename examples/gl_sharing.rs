//! OpenCL fills a GL vertex buffer in place, and what the simulator says when the buffer is not acquired first.
//!
//! `cargo run --example gl_sharing` needs no GL, no OpenCL and no display. With `-- --real` it runs on the system's
//! drivers and needs an X server, such as that of `xvfb-run -a`.

use clrig::gl::{Error, Gl, GlContext, Result};
use clrig::{Cl, MemFlags};
use clrig_mock::{Kind, Simulator};

clrig::kernels!(mod parabola = "examples/kernels/parabola.cl");

/// Computes the vertices. This is ordinary sharing code, which does not know which drivers it runs on.
fn vertices(cl: &Cl, context: &GlContext, acquires: bool) -> Result<Vec<[f32; 2]>> {
    let sharing = context.share(&cl.device()?)?;
    if let Some(preferred) = sharing.passed_over() {
        println!("{} cannot share with this GL context, so {} does", preferred.name()?, sharing.device().name()?);
    }
    let vertices = context.buffer::<[f32; 2]>(4)?;
    let shared = sharing.buffer(&vertices, MemFlags::WRITE_ONLY)?;
    // SAFETY: it is given a vertex for each work-item.
    let kernels = unsafe { parabola::build(sharing.context()) }?;

    let acquired = if acquires { Some(sharing.acquire(&[&shared])?) } else { None };
    kernels.parabola(sharing.queue(), shared.len(), &shared)?;
    acquired.map_or(Ok(()), |acquired| acquired.release())?;
    vertices.read()
}

fn demonstrate(cl: &Cl, gl: &Gl) -> Result<()> {
    let context = gl.glx_display()?.context()?;
    println!("GLX context: {}, OpenGL {}", context.renderer()?, context.version()?);
    println!("OpenCL device: {}", cl.device()?.name()?);
    match vertices(cl, &context, true) {
        Err(Error::Cl(error @ clrig::Error::MissingExtension { .. })) => println!("nothing is shared: {error}"),
        vertices => {
            let vertices = vertices?;
            println!("GL reads what OpenCL wrote: {vertices:?}");
            assert_eq!(vertices, [[0.0, 0.0], [1.0, 1.0], [2.0, 4.0], [3.0, 9.0]]);
        }
    }

    println!("\nWithout the acquire, the simulator says:\n");
    let simulator = Simulator::new();
    vertices(&simulator.cl(), &simulator.gl().glx_display()?.context()?, false)?;
    println!("{}", simulator.expect(Kind::NotAcquired));
    Ok(())
}

fn main() -> Result<()> {
    if std::env::args().any(|argument| argument == "--real") {
        return demonstrate(&Cl::system()?, &Gl::system()?);
    }
    let simulator = Simulator::new();
    demonstrate(&simulator.cl(), &simulator.gl())
}

#[test]
fn it_runs_on_the_simulator() {
    let simulator = Simulator::new();
    demonstrate(&simulator.cl(), &simulator.gl()).unwrap();
}

#[test]
fn it_survives_every_failure() {
    assert!(clrig_mock::Sweep::new().run_with_gl(|cl, gl| vertices(cl, &gl.glx_display()?.context()?, true)) > 0);
}
