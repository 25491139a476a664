//! The checking interpreter of clrig's simulator.
