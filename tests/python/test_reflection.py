"""Python's reflection client speaks v1alpha, while grpcurl prefers v1."""

import grpc
from google.protobuf.descriptor_pool import DescriptorPool
from grpc_reflection.v1alpha.proto_reflection_descriptor_database import ProtoReflectionDescriptorDatabase


def test_v1alpha_describes_the_job_service(cluster):
    cluster.start_coordinator()
    with grpc.insecure_channel(cluster.address) as channel:
        service = DescriptorPool(ProtoReflectionDescriptorDatabase(channel)).FindServiceByName("nqueens.v1.JobService")
        assert service.methods_by_name["SubmitJob"].output_type.full_name == "nqueens.v1.Job"
