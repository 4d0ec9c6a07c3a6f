#!py
import libvirt


def run():
    __salt__["cmd.run"]("touch /case/ran")
