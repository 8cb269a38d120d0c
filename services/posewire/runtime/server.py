"""The one gRPC server, with health and reflection. It runs on a thread of its own."""

import asyncio
import ipaddress
import socket
import threading
from collections.abc import Awaitable, Callable, Sequence
from concurrent.futures import Future
from types import TracebackType
from typing import Any, Self, TypeAlias

import grpc
from google.protobuf import descriptor_pool, message_factory
from google.protobuf.descriptor import MethodDescriptor
from google.protobuf.message import DecodeError
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection

from posewire.core.errors import InputError, Unavailable
from posewire.core.limits import MAX_MESSAGE_BYTES

Context: TypeAlias = "grpc.aio.ServicerContext[Any, Any]"

USUAL_ADDRESS = "127.0.0.1:50051"
_GRACE_SECONDS = 3


class Refusal(Exception):
    """Ends a call with a status."""

    def __init__(self, code: grpc.StatusCode, reason: str) -> None:
        super().__init__(reason)
        self.code = code


class Server:
    """Serves while in a `with` block. A servicer's class and methods are named as in the protos.

    With no address it takes the usual one or, if that is in use, a free port.
    """

    def __init__(self, listen: str | None, servicers: Sequence[object]) -> None:
        self._host, port = loopback(listen or USUAL_ADDRESS)
        self._ports = [port] if listen else [port, 0]
        self._servicers = servicers
        self._started: Future[str] = Future()
        self._thread = threading.Thread(target=lambda: asyncio.run(self._serve()), name="grpc", daemon=True)

    def __enter__(self) -> Self:
        self._thread.start()
        self.address = self._started.result()
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        self._loop.call_soon_threadsafe(self._stopping.set)
        self._thread.join()

    async def _serve(self) -> None:
        try:
            self._loop, self._stopping = asyncio.get_running_loop(), asyncio.Event()
            options = [("grpc.so_reuseport", 0), ("grpc.max_receive_message_length", MAX_MESSAGE_BYTES)]
            server = grpc.aio.server(options=options)
            names = [_register(server, servicer) for servicer in self._servicers]
            checker = health.aio.HealthServicer()
            health_pb2_grpc.add_HealthServicer_to_server(checker, server)
            reflection.enable_server_reflection([*names, health.SERVICE_NAME, reflection.SERVICE_NAME], server)
            for name in names:
                await checker.set(name, health_pb2.HealthCheckResponse.SERVING)
            port = server.add_insecure_port(f"{self._host}:{self._free_port()}")
            await server.start()
        except Exception as error:
            self._started.set_exception(error)
            return
        self._started.set_result(f"{self._host}:{port}")
        await self._stopping.wait()
        await checker.enter_graceful_shutdown()
        await server.stop(_GRACE_SECONDS)

    def _free_port(self) -> int:
        """gRPC would log a failure to bind from native code, so a plain socket tries first."""
        family = socket.AF_INET6 if ":" in self._host else socket.AF_INET
        for port in self._ports:
            try:
                socket.create_server((self._host.strip("[]"), port), family=family).close()
                return port
            except OSError as error:
                reason = error.strerror
        raise InputError(f"cannot listen on {self._host}:{self._ports[0]}: {reason}")


def loopback(address: str) -> tuple[str, int]:
    """The host and port of a loopback address. Any other would hand personal data to the network unprotected."""
    host, _, port = address.rpartition(":")
    host = "127.0.0.1" if host.lower() in ("", "localhost") else host
    try:
        local, number = ipaddress.ip_address(host.strip("[]")).is_loopback, int(port)
    except ValueError:
        local, number = False, -1
    if not 0 <= number < 2**16:
        raise InputError(f"{address!r} is not an address such as {USUAL_ADDRESS}")
    if not local:
        raise InputError(f"will not listen on {address}: without TLS and credentials, only loopback is allowed")
    return host, number


def _register(server: grpc.aio.Server, servicer: object) -> str:
    service = descriptor_pool.Default().FindServiceByName(f"posewire.v1.{type(servicer).__name__}")
    handlers = {method.name: _handler(method, getattr(servicer, method.name)) for method in service.methods}
    server.add_generic_rpc_handlers([grpc.method_handlers_generic_handler(service.full_name, handlers)])
    return str(service.full_name)


def _handler(method: MethodDescriptor, behaviour: Callable[[Any, Context], Awaitable[Any]]) -> Any:
    """Parses the request and turns errors into statuses. A streaming method writes to its context."""
    parse = message_factory.GetMessageClass(method.input_type).FromString

    async def handle(request: bytes, context: Context) -> Any:
        try:
            return await behaviour(parse(request), context)
        except Refusal as refusal:
            code, reason = refusal.code, str(refusal)
        except DecodeError:
            code, reason = grpc.StatusCode.INVALID_ARGUMENT, f"the request is not a {method.input_type.name}"
        except Unavailable as error:
            code, reason = grpc.StatusCode.UNAVAILABLE, str(error)
        except InputError as error:
            code, reason = grpc.StatusCode.INVALID_ARGUMENT, str(error)
        return await context.abort(code, reason)

    make = grpc.unary_stream_rpc_method_handler if method.server_streaming else grpc.unary_unary_rpc_method_handler
    return make(handle, response_serializer=lambda response: response.SerializeToString())
