//! Proposals for the soul files, and changes made outside mudpuppy.

mod drift;
mod proposals;
