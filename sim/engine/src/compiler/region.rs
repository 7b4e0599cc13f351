//! Regions: the blocks that are compiled together, roughly the part of a function that has run.

use std::rc::Rc;

use isasim_core::{JumpKind, Val};

use super::liveness::{Deferral, deferrals};
use crate::block::{Action, Block, Node};

/// A region takes no more blocks once it has this many instructions.
const MAX_INSTRUCTIONS: u32 = 900;

/// Blocks in an order in which only loops jump backwards. The first is the root.
pub(super) struct Region {
    pub blocks: Vec<Rc<Block>>,
    /// For each block, whether a jump from it or a later block leads to it.
    pub is_loop_head: Vec<bool>,
    /// For each block, whether a call returns to it.
    pub is_return_site: Vec<bool>,
    /// For each block, the micro-ops that only its ways out run.
    pub deferrals: Vec<Vec<Deferral>>,
}

/// The address that a node goes on at without leaving its function.
fn successor(node: &Node) -> Option<u64> {
    match node.action {
        Action::Jump { kind: JumpKind::Call, .. } => Some(node.site.pc),
        Action::Jump { target: Val::Imm(pc), .. } => Some(pc),
        _ => None,
    }
}

impl Region {
    /// Gathers what can be reached from `root`. `block_at` gives the blocks that are worth compiling.
    pub fn discover(root: u64, mut block_at: impl FnMut(u64) -> Option<Block>) -> Option<Self> {
        let mut found = vec![block_at(root)?];
        let (mut seen, mut instructions, mut next) = (vec![root], found[0].instructions, 0);
        while next < found.len() {
            for pc in found[next].nodes.iter().filter_map(successor).collect::<Vec<_>>() {
                if instructions < MAX_INSTRUCTIONS && !seen.contains(&pc) {
                    seen.push(pc);
                    found.extend(block_at(pc).inspect(|block| instructions += block.instructions));
                }
            }
            next += 1;
        }

        let (mut waiting, mut blocks) = (found.into_iter().map(Some).collect::<Vec<_>>(), Vec::new());
        post_order(root, &mut waiting, &mut blocks);
        blocks.reverse();
        let unmarked = vec![false; blocks.len()];
        let mut region =
            Self { blocks, is_loop_head: unmarked.clone(), is_return_site: unmarked, deferrals: Vec::new() };
        for (index, block) in region.blocks.iter().enumerate() {
            for node in &block.nodes {
                match (region.edge(node), successor(node).and_then(|pc| region.index_of(pc))) {
                    (Some(target), _) => region.is_loop_head[target] |= target <= index,
                    (None, Some(site)) => region.is_return_site[site] = true,
                    (None, None) => {}
                }
            }
        }
        region.deferrals = region.blocks.iter().map(|block| deferrals(&region, &block.nodes)).collect();
        Some(region)
    }

    /// Whether it is full, and has no loop.
    pub fn is_stretch(&self) -> bool {
        self.blocks.iter().map(|block| block.instructions).sum::<u32>() >= MAX_INSTRUCTIONS
            && !self.is_loop_head.contains(&true)
    }

    pub fn index_of(&self, pc: u64) -> Option<usize> {
        self.blocks.iter().position(|block| block.code.start == pc)
    }

    /// The block that a node jumps to, if it stays in the region.
    pub fn edge(&self, node: &Node) -> Option<usize> {
        match node.action {
            Action::Jump { target: Val::Imm(pc), kind: JumpKind::Plain, .. } => self.index_of(pc),
            _ => None,
        }
    }

    /// Whether control may reach a block from outside the region.
    pub fn is_entry(&self, index: usize) -> bool {
        index == 0 || self.is_loop_head[index] || self.is_return_site[index]
    }

    /// The most instructions that can run before control leaves the region or reaches the head of a loop.
    pub fn longest_path(&self) -> u32 {
        let mut longest = vec![0; self.blocks.len()];
        for (index, block) in self.blocks.iter().enumerate().rev() {
            let onward =
                |node| self.edge(node).filter(|&target| !self.is_loop_head[target]).map_or(0, |to| longest[to]);
            longest[index] =
                block.nodes.iter().map(|node| node.site.retired + onward(node)).fold(block.instructions, u32::max);
        }
        longest.into_iter().max().unwrap_or(0)
    }
}

/// The last successor is visited last, so that in the reverse order it follows its block.
fn post_order(pc: u64, waiting: &mut [Option<Block>], order: &mut Vec<Rc<Block>>) {
    let Some(block) = waiting.iter_mut().find_map(|slot| slot.take_if(|block| block.code.start == pc)) else { return };
    for next in block.nodes.iter().filter_map(successor) {
        post_order(next, waiting, order);
    }
    order.push(Rc::new(block));
}
