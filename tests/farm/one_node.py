"""A real Slurm of one node, on the loopback of a network namespace that nothing else can reach."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

SETTINGS = """ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
AuthType=auth/none
CredType=cred/none
ProctrackType=proctrack/pgid
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
StateSaveLocation={0}/state
SlurmdSpoolDir={0}/spool
SlurmctldPidFile={0}/slurmctld.pid
SlurmdPidFile={0}/slurmd.pid
NodeName=localhost NodeAddr=127.0.0.1 CPUs=4
PartitionName=frames Nodes=localhost Default=YES
"""


def wait_until_idle(log):
    for _ in range(100):
        if subprocess.run(["sinfo", "-h", "-o", "%T"], capture_output=True, text=True).stdout.strip() == "idle":
            return
        time.sleep(0.2)
    sys.exit(f"Slurm did not start:\n{log.read_text()}")


def serve(command):
    for words in ("hostname localhost", "ip link set lo up", "ip addr add 127.0.0.2/8 dev lo"):
        subprocess.run(words.split(), check=True)
    with tempfile.TemporaryDirectory(prefix="anim-slurm-") as scratch:
        settings, log = Path(scratch, "slurm.conf"), Path(scratch, "log")
        settings.write_text(SETTINGS.format(scratch))
        Path(scratch, "state").mkdir()
        Path(scratch, "spool").mkdir()
        os.environ["SLURM_CONF"] = os.environ["ANIM_TEST_SLURM"] = str(settings)
        with log.open("w") as stream:
            daemons = [subprocess.Popen([name, "-D"], stdout=stream, stderr=stream) for name in ("slurmctld", "slurmd")]
        try:
            wait_until_idle(log)
            return subprocess.run(command).returncode
        finally:
            for daemon in daemons:
                daemon.kill()
                daemon.wait()


def main():
    """Runs the command in the arguments beside the daemons. As the first process of a process namespace, it takes them
    and every job with it, however it ends."""
    if os.getpid() == 1 and sys.argv[1] == "--inside":
        return serve(sys.argv[2:])
    os.environ["PATH"] += ":/usr/sbin:/sbin"
    unshare = ["unshare", "--net", "--uts", "--pid", "--mount-proc", "--kill-child"]
    os.execvp("unshare", [*unshare, sys.executable, "-B", __file__, "--inside", *sys.argv[1:]])


if __name__ == "__main__":
    sys.exit(main())
