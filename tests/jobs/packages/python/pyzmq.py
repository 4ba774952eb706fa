"""Sends an encrypted message over loopback, with libzmq and libsodium."""

import zmq

with zmq.Context() as context, context.socket(zmq.PULL) as pull, context.socket(zmq.PUSH) as push:
    public, pull.curve_secretkey = zmq.curve_keypair()
    pull.curve_server, pull.rcvtimeo = True, 20_000
    push.curve_publickey, push.curve_secretkey = zmq.curve_keypair()
    push.curve_serverkey, push.linger = public, 0
    push.connect(f"tcp://127.0.0.1:{pull.bind_to_random_port('tcp://127.0.0.1')}")
    push.send_json({"primes": [2, 3, 5]})
    print(pull.recv_json())
