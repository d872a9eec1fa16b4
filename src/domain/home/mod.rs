//! The home as a whole: creating and opening it, keeping it tidy, backups, and importing the
//! data of the TypeScript mudpuppy.

pub mod backup;
mod legacy;
mod startup;
pub mod upkeep;
