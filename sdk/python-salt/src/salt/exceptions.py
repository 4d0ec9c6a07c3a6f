"""Salt's exceptions, with their bases."""

import textwrap


class SaltException(Exception):
    def __init__(self, message: object = "") -> None:
        self.message = self.strerror = str(message)
        super().__init__(self.message)


class CommandExecutionError(SaltException):
    """A failure that is shown without a traceback. `info` is data to show below it."""

    def __init__(self, message: object = "", info: object = None) -> None:
        self.error, self.info = str(message), info
        super().__init__(self._with(info))
        if isinstance(info, dict):
            info = {key: value for key, value in info.items() if key != "changes"}
        self.strerror_without_changes = self._with(info)

    def _with(self, info: object) -> str:
        if not info:
            return self.error
        sentence = self.error + "." * (self.error[-1:] not in ".?!")
        return f"{sentence} Additional info follows:\n\n{_outline(info)}".lstrip()


def _outline(data: object) -> str:
    """Data as the `nested` outputter lays it out."""
    if isinstance(data, dict):
        entries = sorted(data.items(), key=lambda entry: str(entry[0]))
        return "\n".join(f"{key}:\n{_nested(value, '    ')}" for key, value in entries)
    if isinstance(data, list | tuple):
        return "\n".join(
            f"|_\n{_nested(item, '  ')}" if isinstance(item, dict | list) else f"- {item}"
            for item in data
        )
    return str(data)


def _nested(data: object, margin: str) -> str:
    return textwrap.indent("----------\n" * isinstance(data, dict) + _outline(data), margin)


class SaltInvocationError(SaltException, TypeError):
    """The caller's arguments are at fault."""


class SaltSystemExit(SystemExit):
    def __init__(self, code: int = 0, msg: str | None = None) -> None:
        super().__init__(msg or code)


class AuthenticationError(SaltException): ...


class AuthorizationError(SaltException): ...


class CommandNotFoundError(SaltException): ...


class EauthAuthenticationError(SaltException): ...


class FileLockError(SaltException): ...


class FileserverConfigError(SaltException): ...


class LoaderError(SaltException): ...


class MinionError(SaltException): ...


class PkgParseError(SaltException): ...


class SaltCacheError(SaltException): ...


class SaltClientError(SaltException): ...


class SaltClientTimeout(SaltException): ...


class SaltConfigurationError(SaltException): ...


class SaltMasterError(SaltException): ...


class SaltRenderError(SaltException): ...


class SaltReqTimeoutError(SaltException): ...


class SaltRunnerError(SaltException): ...


class SaltWheelError(SaltException): ...


class TemplateError(SaltException): ...


class TimedProcTimeoutError(SaltException): ...


class TimeoutError(SaltException): ...


class SaltCloudException(SaltException): ...


class ArgumentValueError(CommandExecutionError): ...


class CheckError(CommandExecutionError): ...


class InvalidConfigError(CommandExecutionError): ...


class InvalidEntityError(CommandExecutionError): ...


class SaltCloudConfigError(SaltCloudException): ...


class SaltCloudNotFound(SaltCloudException): ...


class SaltCloudSystemExit(SaltCloudException): ...
