//! Makes sure that a program and its children outlive neither their cell nor genlab.
//!
//! They run in a process group of their own. The terminal's Ctrl-C does not reach it, which keeps an
//! interrupted cell from being stored as a crash. Its leader is a guard: a shell that waits for the end
//! of a pipe from genlab, and then kills the group. The pipe ends however genlab does, by any signal too.

use std::io;
use std::process::{Child, Command, ExitStatus};

use genlab_model::cpu;

/// A program and its children, all of which are killed when this is dropped.
pub(crate) struct Group {
    /// Until it has ended, after which its number may be another process's.
    program: Option<Child>,
    #[cfg(unix)]
    _guard: guard::Guard,
}

impl Group {
    pub(crate) fn start(mut command: Command) -> io::Result<Group> {
        Ok(Group {
            #[cfg(unix)]
            _guard: guard::Guard::over(&mut command)?,
            program: Some(command.spawn()?),
        })
    }

    /// How the program ended, once and as soon as it has. Its CPU time then counts as this thread's.
    pub(crate) fn poll(&mut self) -> io::Result<Option<ExitStatus>> {
        let Some(program) = self.program.take() else { return Ok(None) };
        Ok(cpu::try_wait(program)?.map_err(|running| self.program = Some(running)).ok())
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        if let Some(mut program) = self.program.take() {
            // These fail only if nothing is left to kill.
            let _ = program.kill();
            let _ = cpu::wait(program);
        }
    }
}

#[cfg(unix)]
mod guard {
    use std::io;
    use std::os::unix::process::CommandExt;
    use std::process::{Child, Command, Stdio};

    use nix::sys::signal::{SIGKILL, killpg};
    use nix::unistd::Pid;

    /// Process 0 stands for the shell's own group.
    const SCRIPT: &str = "read line; kill -s KILL 0";

    pub(super) struct Guard(Child);

    impl Guard {
        /// Starts a group, and makes `command` join it.
        pub(super) fn over(command: &mut Command) -> io::Result<Guard> {
            let mut shell = Command::new("/bin/sh");
            shell.args(["-c", SCRIPT]).stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
            let guard = shell.process_group(0).spawn()?;
            command.process_group(guard.id().cast_signed());
            Ok(Guard(guard))
        }
    }

    impl Drop for Guard {
        fn drop(&mut self) {
            // The program may have killed the guard. Until that is waited for, no other group can get its number.
            let _ = killpg(Pid::from_raw(self.0.id().cast_signed()), SIGKILL);
            let _ = self.0.wait();
        }
    }
}
