//! What passes while the owner trusts an agent session.

use super::policy;
use crate::base::model::Request;
use crate::base::model::gate::{HostCall, Segment};

/// Whether trust lets this call pass. It covers what asks only for want of a rule, and is not
/// risky. A deny or ask rule, self-protection and a way out of the sandbox all still count.
pub fn covers(call: &HostCall, concerns: &[Segment]) -> bool {
    let is_covered = |concern: &Segment| {
        concern.uncovered.is_some()
            && concern.effect.is_some_and(|it| !it.is_risky())
            && !policy::may_stand_for_a_risky_use(concern)
    };
    call.sandbox_escape.is_none() && !concerns.is_empty() && concerns.iter().all(is_covered)
}

/// Whether this is a waiting call that trusting `session` would let through.
pub fn would_approve(request: &Request, session: &str) -> bool {
    let call = request.payload.call();
    call.is_some_and(|it| it.call.session == session && covers(&it.call, &it.concerns))
}
