clrig::kernels!(mod folder = "kernels");
clrig::kernels!(mod options = "kernels/good.cl", options = "-D");
clrig::kernels!(mod unknown = "kernels/good.cl", options = "-O4");
clrig::kernels!(mod unnamed = "kernels/good.cl", "-D N=4");
clrig::kernels!("kernels/good.cl");
