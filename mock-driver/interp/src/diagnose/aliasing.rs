//! The words for arguments that share bytes.

use super::{Writer, names};
use crate::defect::{AliasRule, Aliasing};
use crate::object::ParameterId;

impl Writer<'_> {
    pub(super) fn aliasing(&mut self, aliasing: &Aliasing) -> String {
        let Aliasing { rule, through, writes, earlier_through, earlier_wrote, earlier, .. } = *aliasing;
        let (now, before) = (names::verb(false, writes), names::verb(false, earlier_wrote));
        let [this, other] = [through, earlier_through].map(|ParameterId { kernel, index }| {
            format!("argument {index}, `{}`", self.module.kernels[kernel].parameters[index].name)
        });
        if earlier.is_some() {
            self.note(format!("the {before}"), earlier);
        }
        self.note(cure(rule), None);
        let done = if earlier_wrote { "written" } else { "read" };
        match rule {
            AliasRule::ImageFence => {
                format!("read of a pixel of an image ({this}) that was written with no image fence since")
            }
            AliasRule::SameImage => {
                self.note("this changes no result, since the kernel reads no pixel that it writes", None);
                format!("{now} of an image ({this}) that is also {done} as {other}")
            }
            _ => {
                if self.is_hazard {
                    self.note("these two accesses change no result, since the read comes first", None);
                }
                format!("{now} through {this}, of bytes that were {done} through {other}")
            }
        }
    }
}

fn cure(rule: AliasRule) -> &'static str {
    match rule {
        AliasRule::Restrict => {
            "`restrict` lets the compiler assume that no other pointer reaches bytes that are written: remove it, or \
             pass separate buffers"
        }
        AliasRule::Constant => {
            "a device may copy or cache `constant` memory for the whole launch: make the parameter `global const`, or \
             pass separate buffers"
        }
        AliasRule::Images | AliasRule::SameImage => {
            "an image may not be both a kernel's source and its target: pass two images, or use one read_write \
             parameter"
        }
        AliasRule::ImageAndBuffer => {
            "a device reaches an image and its buffer through different caches: use only one of them in each launch"
        }
        AliasRule::ImageFence => {
            "put atomic_work_item_fence(CLK_IMAGE_MEM_FENCE, memory_order_acq_rel, memory_scope_work_item) after the \
             write, or a barrier with CLK_IMAGE_MEM_FENCE if another work-item reads"
        }
    }
}
