//! Backups, and the import of a home of the TypeScript mudpuppy.

mod backup;
mod legacy;
