import json
import psutil
import helper
import salt.utils.files
import salt.utils.cloud
from salt.utils.path import which, no_such_name

try:
    import boto3
except ImportError:
    boto3 = None

__virtualname__ = "store"
__salt__["cmd.run"]("touch /case/ran")


def __virtual__():
    return __virtualname__


def stock():
    with open("/etc/hostname") as file:
        return __salt__["status.procs"](), salt.utils.files.no_such_function(file)
