//! Operations on a whole home: creating and opening it, bringing its requests up to date, backing
//! it up, and importing the data of the TypeScript mudpuppy.

pub mod backup;
mod legacy;
mod startup;
pub mod upkeep;
