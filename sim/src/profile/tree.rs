//! Call stacks, each stored once.

use rustc_hash::FxHashMap;

/// Beyond this many stacks, or this depth, every recursion is folded and not only the direct kind.
const MANY: usize = 1 << 16;
const DEEP: usize = 128;

/// A call stack.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Node(u32);

impl Node {
    /// The empty one.
    pub const ROOT: Self = Self(u32::MAX);
}

#[derive(Default)]
pub(super) struct Tree {
    /// Each stack's innermost call site, and the rest of it.
    nodes: Vec<(u64, Node)>,
    children: FxHashMap<(Node, u64), Node>,
}

impl Tree {
    fn ancestors(&self, node: Node) -> impl Iterator<Item = (Node, u64)> {
        let mut next = node;
        std::iter::from_fn(move || {
            let (site, rest) = *self.nodes.get(next.0 as usize)?;
            Some((std::mem::replace(&mut next, rest), site))
        })
    }

    /// A stack's call sites, the innermost first.
    pub fn sites(&self, node: Node) -> impl Iterator<Item = u64> {
        self.ancestors(node).map(|(_, site)| site)
    }

    /// The stack after a call from `site`. A recursive call leads back to where it was first made, since a function
    /// that calls itself twice would otherwise have a stack for every call.
    pub fn child(&mut self, parent: Node, site: u64) -> Node {
        if let Some(&child) = self.children.get(&(parent, site)) {
            return child;
        }
        let folds_all = self.nodes.len() > MANY || self.sites(parent).count() > DEEP;
        let earlier = self.ancestors(parent).take(if folds_all { usize::MAX } else { 2 }).find(|&(_, own)| own == site);
        let child = earlier.map(|(node, _)| node).unwrap_or_else(|| {
            self.nodes.push((site, parent));
            Node(self.nodes.len() as u32 - 1)
        });
        self.children.insert((parent, site), child);
        child
    }
}
