use crate::support::Sandbox;

#[test]
fn with_no_history_there_is_nothing_to_undo() {
    let sandbox = Sandbox::new();
    let before = sandbox.snapshot();
    sandbox.skill("undo").exits(1).stderr_is("error: there is nothing to undo\n");
    assert_eq!(sandbox.snapshot(), before);
}
