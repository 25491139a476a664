//! The shared library that travels inside this executable.

use std::ffi::{CStr, CString};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::{env, fs, io, mem};

use anyhow::{Context, Result, bail};
use clrig_capi::session::{CHECK_SETTINGS_SYMBOL, CheckSettings, Settings};
use tempfile::{NamedTempFile, TempDir};

const BYTES: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/library"));
const FILE_NAME: &str = concat!("libclrig-", env!("LIBRARY_HASH"), ".so");

/// The library, as a file.
pub struct Carried {
    pub path: PathBuf,
    _temporary: Option<TempDir>,
}

impl Carried {
    /// Unpacks it to the user's cache or, for a user with none that can be written, to a folder for this run alone.
    pub fn unpack() -> Result<Self> {
        let cache = env::var_os("XDG_CACHE_HOME").map(PathBuf::from).filter(|cache| cache.is_absolute());
        let cache = cache.or_else(|| Some(env::home_dir()?.join(".cache")));
        if let Some(Ok(path)) = cache.map(|cache| unpack_in(&cache.join("clrig"))) {
            return Ok(Self { path, _temporary: None });
        }
        let folder = TempDir::with_prefix("clrig-").context("cannot make a temporary folder")?;
        Ok(Self { path: unpack_in(folder.path()).context("cannot unpack the simulator")?, _temporary: Some(folder) })
    }

    /// Asks the library whether it can work with `settings`, so that a mistake is told once, before anything runs.
    pub fn check(&self, settings: &Settings) -> Result<()> {
        let json = CString::new(serde_json::to_vec(settings)?)?;
        // SAFETY: the library is ours and is never closed, and its function has this type and returns a C string.
        unsafe {
            let library = mem::ManuallyDrop::new(libloading::Library::new(&self.path)?);
            let message = library.get::<CheckSettings>(CHECK_SETTINGS_SYMBOL)?(json.as_ptr());
            if !message.is_null() {
                bail!("{}", CStr::from_ptr(message).to_string_lossy());
            }
        }
        Ok(())
    }
}

/// The file appears whole or not at all, so commands that start together cannot see half of it.
fn unpack_in(folder: &Path) -> io::Result<PathBuf> {
    let path = folder.join(FILE_NAME);
    if !fs::metadata(&path).is_ok_and(|file| file.len() == BYTES.len() as u64) {
        fs::create_dir_all(folder)?;
        let mut file = NamedTempFile::new_in(folder)?;
        file.write_all(BYTES)?;
        file.persist(&path)?;
    }
    Ok(path)
}
