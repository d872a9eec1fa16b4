//! The parts of a card, in their order of importance.

/// What a note is for. The roles are in the order in which a request's card shows them, so a front
/// end that is short of room gives up the last ones first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum NoteRole {
    /// What is being decided: the effect, a warning, the command or the question.
    #[default]
    Subject,
    /// What the call would send, lose or run. Its first line is a summary of the others.
    Preview,
    /// What the agent was asked to do.
    Task,
    /// What the agent says that it is doing.
    Claim,
    /// What the classifier thinks.
    Advice,
    /// The calls that came before.
    History,
    /// The agent session that asks, and its project.
    Origin,
    /// Whatever else may help, such as the folder or the rest of a long script.
    Detail,
}
