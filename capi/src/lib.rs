//! clrig's simulator as an installable OpenCL driver.
