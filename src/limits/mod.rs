//! What stops agents as a whole: the halt, and the daily budgets.

pub mod budget;
pub mod halt;
