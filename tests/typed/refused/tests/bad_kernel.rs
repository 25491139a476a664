clrig::kernels!(mod bad = "kernels/bad.cl");
clrig::kernels!(mod lost = "kernels/lost.cl");
clrig::kernels!(mod unlinked = "kernels/unlinked.cl");
clrig::kernels!(mod suspect = "kernels/suspect.cl");
clrig::kernels!(mod latin1 = "kernels/latin1.cl");
clrig::kernels!(mod wide = "kernels/wide.cl");

// A module that has failed draws no further errors where it is used.
pub fn build(context: &clrig::Context) -> clrig::Result<bad::Kernels> {
    unsafe { bad::build(context) }
}
