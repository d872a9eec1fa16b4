//! Tests of backups, and of importing a home of the TypeScript mudpuppy.

mod backup;
mod legacy;
