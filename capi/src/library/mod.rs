//! The code that runs inside the user's program, as an installable client driver (ICD) or as a layer of the loader.

mod activity;
mod entry_points;
mod exit;
mod icd;
mod journal;
mod loader_layer;
mod pipe;
mod process;
mod replay;
mod requests;
mod settings;
mod site;
mod unsupported;
