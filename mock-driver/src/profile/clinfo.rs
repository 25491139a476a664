//! Reads the output of `clinfo --raw`, and profiles that are written by hand in the same form.
//!
//! A line about a query that profiles use is either taken or refused, and never skipped in silence. Other lines are
//! skipped, because drivers and loaders print warnings and build logs among the lines of `clinfo`.

use std::collections::BTreeMap;

use clrig::raw::sys::*;
use clrig_interp::MAX_GROUP_SIZE;
use rustc_hash::FxHashMap;

use super::answer::AnswerText;
use super::choices::{SETTINGS, Setting};
use super::error::ProfileError;
use super::hardware::{FLAGS_KEY, MULTIPLE_KEY, StatedHardware, WIDTH_KEYS};
use super::model::{Profile, Value};
use super::vendor::StatedPlatform;
use super::{extension_queries, queries, spelling};

const MAX_DEVICES: usize = 256;
/// The most warnings about unreadable lines that one device gets.
const MAX_UNREAD: usize = 20;

/// The answers of one device, cut down to the capabilities that the simulator has.
#[derive(Default)]
pub(super) struct DeviceReport {
    /// The number of the line that has the device's name.
    line: usize,
    /// Whether that line lacks the prefix that `clinfo` prints, which shows that a person wrote the profile.
    is_by_hand: bool,
    pub values: BTreeMap<cl_device_info, Value>,
    /// The number of the line that each value came from.
    lines: FxHashMap<cl_device_info, usize>,
    pub platform: StatedPlatform,
    pub hardware: StatedHardware,
    /// A message for each line about an extension's query whose answer cannot be read.
    pub unread: Vec<String>,
    /// The settings that the text gives values, in the order of their lines.
    pub choices: Vec<(&'static Setting, u64)>,
}

/// One line, in any of the forms `[NV/0]  KEY  answer`, `KEY = answer` and `key: answer`.
struct Line<'a> {
    number: usize,
    /// The key, in capitals.
    key: String,
    /// Whether the key has quotes, a bullet or a comma around it, as it would in JSON, Markdown or CSV.
    is_marked: bool,
    answer: AnswerText<'a>,
}

/// Reads each device of the text, of which there must be at least one.
///
/// A device starts at the line with its name. The prefix cannot tell devices apart, because two platforms may have the
/// same one.
pub(super) fn parse(text: &str) -> Result<Vec<DeviceReport>, ProfileError> {
    let mut reports = Vec::<DeviceReport>::new();
    let mut platforms = Platforms::default();
    let mut first_foreign = None;
    let mut follows_extensions = false;
    let numbered = (1..).zip(text.lines()).flat_map(|(number, line)| line.split('\r').map(move |part| (number, part)));
    for line in numbered.filter_map(|(number, content)| Line::split(number, content)) {
        if !line.key.starts_with("CL_") {
            first_foreign.get_or_insert(line.number);
        }
        line.require_well_spelt(reports.last().is_some_and(|report| report.is_by_hand), follows_extensions)?;
        follows_extensions = line.key == "CL_DEVICE_EXTENSIONS";
        if line.key == "CL_DEVICE_NAME" {
            if reports.len() == MAX_DEVICES {
                return Err(line.refuse(format!("there are more than {MAX_DEVICES} devices")));
            }
            platforms.of_devices.push(platforms.current);
            reports.push(DeviceReport {
                line: line.number,
                is_by_hand: line.answer.is_by_hand,
                ..DeviceReport::default()
            });
        }
        platforms.take(&line);
        if let Some(report) = reports.last_mut() {
            report.take_of_extension(&line);
        }
        match (queries::query(&line.key), reports.last_mut()) {
            (Some((query, rule)), Some(report)) => report.take(&line, query, rule)?,
            (None, Some(report)) if line.key == MULTIPLE_KEY => report.take_multiple(&line),
            (None, _) if !line.is_about_hardware() => {}
            (None, Some(report)) => report.take_hardware(&line)?,
            (_, None) => return Err(line.refuse(format!("CL_DEVICE_NAME must come before {}", line.key))),
        }
    }
    if reports.is_empty() {
        return Err(match first_foreign {
            Some(line) => ProfileError::malformed(line, "this is not the output of `clinfo --raw`"),
            None => ProfileError::malformed(text.lines().count().max(1), "the text ends without a CL_DEVICE_NAME"),
        });
    }
    reports.iter().try_for_each(DeviceReport::require_complete)?;
    for (report, index) in reports.iter_mut().zip(platforms.of_devices) {
        report.platform = platforms.all.get(index).map(|(platform, _)| platform.clone()).unwrap_or_default();
    }
    Ok(reports)
}

/// The platforms of a text. `clinfo` first describes them all, and then names each again, with a prefix, above its
/// devices.
#[derive(Default)]
struct Platforms {
    /// Each platform, with whether its devices have begun.
    all: Vec<(StatedPlatform, bool)>,
    /// The position of the platform that the text is now about. A device that comes before any gets the first.
    current: usize,
    /// The position of each device's platform.
    of_devices: Vec<usize>,
}

impl Platforms {
    fn take(&mut self, Line { key, answer: AnswerText { text, is_by_hand }, .. }: &Line<'_>) {
        let position = StatedPlatform::KEYS.iter().position(|known| known == key);
        let Some(position) = position.filter(|_| !text.starts_with('<') && !text.contains('\0')) else { return };
        if key == "CL_PLATFORM_NAME" && self.all.len() < MAX_DEVICES {
            let is_meant = |(platform, has_begun): &(StatedPlatform, bool)| match &platform.0[position] {
                Some(name) => name == text && !has_begun && !is_by_hand,
                None => true,
            };
            self.current = self.all.iter().position(is_meant).unwrap_or(self.all.len());
        }
        self.all.resize(self.all.len().max(self.current + 1), Default::default());
        let (platform, has_begun) = &mut self.all[self.current];
        platform.0[position] = Some(text.to_string());
        *has_begun |= key == "CL_PLATFORM_NAME" && !is_by_hand;
    }
}

impl<'a> Line<'a> {
    /// Splits a line into its key and its answer. It gives `None` for a blank line or a comment.
    fn split(number: usize, content: &'a str) -> Option<Self> {
        let content = content.trim_start_matches('\u{feff}').trim();
        let after_prefix = content.strip_prefix('[').and_then(|rest| Some(rest.split_once(']')?.1.trim_start()));
        let content =
            Some(after_prefix.unwrap_or(content)).filter(|rest| !rest.is_empty() && !rest.starts_with('#'))?;
        let unmarked = content.trim_start_matches(['"', '\'', '`', '{', '|', '>', '*', '-', ' ']);
        let is_in_key = |character: char| character.is_alphanumeric() || matches!(character, '_' | '-');
        let (key, rest) = unmarked.split_at(unmarked.find(|next| !is_in_key(next)).unwrap_or(unmarked.len()));
        let text = rest.trim_start().strip_prefix(['=', ':']).unwrap_or(rest).trim_start();
        let is_marked = unmarked.len() < content.len() || rest.starts_with([',', ';']);
        let answer = AnswerText { text, is_by_hand: after_prefix.is_none() };
        Some(Self { number, key: key.to_ascii_uppercase(), is_marked, answer })
    }

    /// Refuses a line that was probably meant as a query and would otherwise be skipped.
    fn require_well_spelt(&self, is_device_by_hand: bool, follows_extensions: bool) -> Result<(), ProfileError> {
        let key = &self.key;
        if queries::query(key).is_some() || self.is_about_hardware() {
            let reason = || format!("write it as `{key} value`, with nothing around it");
            return if self.is_marked { Err(self.refuse(reason())) } else { Ok(()) };
        }
        if key.starts_with("CLRIG_") && self.answer.is_by_hand && is_device_by_hand {
            let known = SETTINGS.iter().map(Setting::key).chain([WIDTH_KEYS[2].into(), FLAGS_KEY.into()]);
            let start: String = key.chars().take(80).collect();
            let nearest = known.min_by_key(|known| strsim::osa_distance(known, &start)).unwrap_or_default();
            return Err(self.refuse(format!("`{start}` is not a setting; the nearest is {nearest}")));
        }
        if let Some(meant) = spelling::meant_query(key, self.answer.is_by_hand, is_device_by_hand) {
            return Err(self.refuse(format!("`{key:.80}` is not a query; the nearest that profiles take is {meant}")));
        }
        if follows_extensions && self.answer.is_by_hand && spelling::is_extension(key) {
            return Err(self.refuse("all the extensions must be on the line of CL_DEVICE_EXTENSIONS".into()));
        }
        Ok(())
    }

    fn is_about_hardware(&self) -> bool {
        self.key == FLAGS_KEY || WIDTH_KEYS.contains(&&*self.key) || self.setting().is_some()
    }

    fn setting(&self) -> Option<&'static Setting> {
        self.key.starts_with("CLRIG_").then(|| SETTINGS.iter().find(|setting| setting.key() == self.key))?
    }

    fn refuse(&self, reason: String) -> ProfileError {
        ProfileError::malformed(self.number, reason)
    }
}

impl DeviceReport {
    /// Stores the answer on a line, or refuses it if it cannot be read or contradicts an earlier line.
    fn take(
        &mut self,
        line: &Line<'_>,
        query: cl_device_info,
        rule: queries::AdoptionRule,
    ) -> Result<(), ProfileError> {
        let standard = Profile::standard();
        let Line { key, answer, .. } = line;
        // `clinfo` shows a query that failed as `<where: what : error -30>`.
        let Some(ours) = standard.value(query).filter(|_| !answer.text.starts_with('<')) else { return Ok(()) };
        let value = answer.value(query, ours, rule);
        let value = value.map_err(|part| line.refuse(format!("`{part:.80}` is not a value of {key}")))?;
        let earlier = self.lines.insert(query, line.number).unwrap_or_default();
        if self.values.get(&query).is_some_and(|first| *first != value) {
            return Err(line.refuse(format!("{key} has another value on line {earlier}")));
        }
        self.values.insert(query, value);
        Ok(())
    }

    /// Stores the answer to an extension's query. Its form differs between drivers and between versions of `clinfo`, so
    /// one that cannot be read only draws a warning. A later line overrides an earlier one.
    fn take_of_extension(&mut self, Line { number, key, answer, .. }: &Line<'_>) {
        let Some((query, ours)) = extension_queries::adopted(key) else { return };
        match answer.value(query, ours, queries::AdoptionRule::Same) {
            _ if answer.text.is_empty() || answer.text.starts_with('<') => {}
            Ok(value) => _ = self.values.insert(query, value),
            Err(part) if self.unread.len() < MAX_UNREAD => self.unread.push(format!(
                "line {number} of the profile is passed over, since `{part:.80}` is not a simulated value of {key}"
            )),
            Err(_) => {}
        }
    }

    /// Stores a setting of the hardware. A later line overrides an earlier one, so that a line can be added to the
    /// output of `clinfo`.
    fn take_hardware(&mut self, line: &Line<'_>) -> Result<(), ProfileError> {
        let Line { key, answer, .. } = line;
        if let Some(setting) = line.setting() {
            let invalid = |expected| line.refuse(format!("`{:.80}` is not a value of {key}; {expected}", answer.text));
            self.choices.push((setting, setting.parse(answer.text).map_err(invalid)?));
            return Ok(());
        }
        match (answer.number(answer.text).filter(|_| !answer.text.is_empty()), key == FLAGS_KEY) {
            _ if answer.text.starts_with('<') => {}
            (Some(flag @ 0..=1), true) => self.hardware.ignores_buffer_flags = Some(flag == 1),
            (Some(width), false) if width <= MAX_GROUP_SIZE as u64 => self.hardware.warp_size = Some(width as usize),
            _ => return Err(line.refuse(format!("`{:.80}` is not a value of {key}", answer.text))),
        }
        Ok(())
    }

    /// Stores the preferred multiple of the kernel that `clinfo` builds. That build may have failed, so an answer that
    /// is no size is passed over.
    fn take_multiple(&mut self, line: &Line<'_>) {
        let multiple = line.answer.text.parse().ok();
        self.hardware.preferred_multiple = multiple.filter(|multiple| (1..=MAX_GROUP_SIZE).contains(multiple));
    }

    pub fn name(&self) -> &str {
        self.values.get(&CL_DEVICE_NAME).map_or("", Value::text)
    }

    /// Gives the number of the line that has the device's extensions.
    pub fn extensions_line(&self) -> usize {
        self.lines[&CL_DEVICE_EXTENSIONS]
    }

    /// Refuses a device that lacks its version or its extensions. `clinfo` prints the extensions last, so this also
    /// catches a file that was cut short.
    fn require_complete(&self) -> Result<(), ProfileError> {
        for (query, name) in [(CL_DEVICE_VERSION, "CL_DEVICE_VERSION"), (CL_DEVICE_EXTENSIONS, "CL_DEVICE_EXTENSIONS")]
        {
            if !self.values.contains_key(&query) {
                return Err(ProfileError::malformed(self.line, format!("the device that starts here has no {name}")));
            }
        }
        Ok(())
    }

    /// Lowers the work-group sizes that are beyond the interpreter, and gives a message for each line that it has
    /// changed.
    pub fn cap_work_groups(&mut self) -> Vec<String> {
        let mut shortfalls = Vec::new();
        for query in [CL_DEVICE_MAX_WORK_GROUP_SIZE, CL_DEVICE_MAX_WORK_ITEM_SIZES] {
            let sizes = match self.values.get_mut(&query) {
                Some(Value::Sizes(sizes)) => &mut sizes[..],
                Some(Value::Size(size)) => std::slice::from_mut(size),
                _ => continue,
            };
            let line = self.lines[&query];
            shortfalls.extend(sizes.iter().max().filter(|&&most| most > MAX_GROUP_SIZE).map(|most| {
                format!(
                    "line {line} of the profile allows {most} work-items, and a simulated work-group has at most \
                     {MAX_GROUP_SIZE}"
                )
            }));
            for size in sizes {
                *size = MAX_GROUP_SIZE.min(*size);
            }
        }
        shortfalls
    }
}
