//! Encodes and decodes program binaries. A binary holds source text or SPIR-V, with options, and never IR, so that
//! every later release can load it.
//!
//! A number has 32 bits and is little-endian. A text is its length and then its bytes. Formats 1 and 2 have no `il`,
//! and the texts of format 1 are all UTF-8.
//!
//! ```text
//! binary = "clrigbin" format kind count unit* checksum     the checksum is the CRC-32 of all before it
//! unit   = name source options count header* il
//! header = name text
//! il     = length byte* count (id low high)*               the length is 0 unless the unit is SPIR-V
//! ```

use crate::text;
use crate::unit::{Header, Il, Unit};

const MAGIC: &[u8] = b"clrigbin";
const FORMAT: u32 = 3;

/// How far a program has been linked. The values are those of `CL_PROGRAM_BINARY_TYPE`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BinaryKind {
    /// The result of `clCompileProgram`.
    Object = 1,
    /// The result of `clLinkProgram` with `-create-library`.
    Library = 2,
    /// The result of `clBuildProgram`, or of `clLinkProgram` without that option.
    Executable = 4,
}

/// Why bytes cannot be loaded.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum BinaryError {
    /// The bytes do not start as the simulator's binaries do.
    #[error("the binary was not made by clrig's simulator")]
    Foreign,
    /// The binary is in the format of a later release.
    #[error("the binary is in format {0}, and this release of clrig reads formats up to {FORMAT}")]
    Newer(u32),
    /// The binary was cut short or changed.
    #[error("the binary is truncated or damaged")]
    Damaged,
}

/// The contents of a binary: all that is needed to compile the program again.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Binary {
    /// How far the program has been linked.
    pub kind: BinaryKind,
    /// The program's translation units. Each has been preprocessed once, and so holds every file that it includes.
    pub units: Vec<Unit>,
}

impl Binary {
    /// The bytes of `CL_PROGRAM_BINARIES`.
    pub fn encode(&self) -> Vec<u8> {
        let mut writer = Writer(MAGIC.to_vec());
        writer.number(FORMAT).number(self.kind as u32).number(self.units.len() as u32);
        for unit in &self.units {
            writer.text(&unit.name).text(&unit.source).text(&unit.options).number(unit.headers.len() as u32);
            for header in &unit.headers {
                writer.text(&header.name).text(&header.text);
            }
            let (bytes, constants) = unit.il.as_ref().map_or((&[][..], &[][..]), |il| (&il.bytes, &il.specialisations));
            writer.bytes(bytes).number(constants.len() as u32);
            for &(id, bits) in constants {
                writer.number(id).number(bits as u32).number((bits >> 32) as u32);
            }
        }
        writer.number(crc32fast::hash(&writer.0));
        writer.0
    }

    /// Reads what `encode` wrote, in this release or an earlier one.
    pub fn decode(bytes: &[u8]) -> Result<Self, BinaryError> {
        let mut reader = Reader(bytes.strip_prefix(MAGIC).ok_or(BinaryError::Foreign)?);
        let format = match reader.number() {
            Some(format @ 1..=FORMAT) => format,
            Some(format) if format > FORMAT => return Err(BinaryError::Newer(format)),
            _ => return Err(BinaryError::Damaged),
        };
        let binary = reader.binary(format).ok_or(BinaryError::Damaged)?;
        let checksum = crc32fast::hash(&bytes[..bytes.len() - reader.0.len()]);
        // Hosts that keep a binary as a C string pass its terminator too.
        let intact = reader.number() == Some(checksum) && reader.0.iter().all(|&byte| byte == 0);
        if intact { Ok(binary) } else { Err(BinaryError::Damaged) }
    }
}

struct Writer(Vec<u8>);

impl Writer {
    fn number(&mut self, number: u32) -> &mut Self {
        self.0.extend(number.to_le_bytes());
        self
    }

    fn bytes(&mut self, bytes: &[u8]) -> &mut Self {
        self.number(bytes.len() as u32).0.extend_from_slice(bytes);
        self
    }

    fn text(&mut self, text: &str) -> &mut Self {
        self.bytes(&text::encode(text))
    }
}

struct Reader<'a>(&'a [u8]);

impl<'a> Reader<'a> {
    fn number(&mut self) -> Option<u32> {
        self.0.split_off(..4)?.try_into().ok().map(u32::from_le_bytes)
    }

    fn bytes(&mut self) -> Option<&'a [u8]> {
        let length = self.number()? as usize;
        self.0.split_off(..length)
    }

    fn text(&mut self) -> Option<String> {
        self.bytes().map(text::decode)
    }

    fn list<T>(&mut self, item: impl Fn(&mut Self) -> Option<T>) -> Option<Vec<T>> {
        (0..self.number()?).map(|_| item(self)).collect()
    }

    fn binary(&mut self, format: u32) -> Option<Binary> {
        let code = self.number()?;
        let kinds = [BinaryKind::Object, BinaryKind::Library, BinaryKind::Executable];
        Some(Binary {
            kind: kinds.into_iter().find(|&kind| kind as u32 == code)?,
            units: self.list(|reader| reader.unit(format))?,
        })
    }

    fn unit(&mut self, format: u32) -> Option<Unit> {
        Some(Unit {
            name: self.text()?.into(),
            source: self.text()?.into(),
            options: self.text()?,
            headers: self.list(|reader| Some(Header { name: reader.text()?.into(), text: reader.text()?.into() }))?,
            self_contained: true,
            il: if format < 3 { None } else { Some(self.il()?).filter(|il| !il.bytes.is_empty()) },
        })
    }

    fn il(&mut self) -> Option<Il> {
        let constant = |reader: &mut Self| {
            Some((reader.number()?, u64::from(reader.number()?) | u64::from(reader.number()?) << 32))
        };
        Some(Il { bytes: self.bytes()?.into(), specialisations: self.list(constant)? })
    }
}
